//! `ERB::Util.html_escape`, which makes no String when there is nothing to escape.

use boule_vm::{Result, Value, Vm, class, known_class, method, module, sym};

library!("erb/escape.so", needs "cgi/escape");
class!(ERB < Object);
module!(ERB::Escape);

#[method(ERB::Escape, "html_escape", module_function)]
fn html_escape(vm: &mut Vm, _: Value, object: Value) -> Result<Value> {
    let text = vm.convert_by(object, "String", sym!("to_s"), Value::as_string)?;
    if !text.encoding().is_ascii_compatible() {
        return vm.send(vm.class(known_class!(CGI)).into(), sym!("escapeHTML"), &[text.into()]);
    }
    Ok(crate::cgi_escape::escape_html(vm, text)?.unwrap_or(text).into())
}
