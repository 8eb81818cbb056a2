//! The macros of `boule_vm`, which documents their use.

mod method;
mod trace;

use proc_macro::TokenStream;

#[proc_macro_attribute]
pub fn method(attribute: TokenStream, item: TokenStream) -> TokenStream {
    method::expand(attribute, item)
}

#[proc_macro_derive(Trace, attributes(plain, weak))]
pub fn derive_trace(item: TokenStream) -> TokenStream {
    trace::expand(syn::parse_macro_input!(item)).into()
}
