//! What was lately compiled for `eval`, since a template is evaluated again each time that it is rendered.

use super::{PlacesLiterals, Prober, Purpose, compile_option};
use crate::ruby_vm::keeps_script_lines;
use boule_bytecode::SharedUnit;
use boule_compiler::Options;
use boule_vm::{NIL, Result, Trace, Vm, record, state};

const PLACES: usize = 32;
const LONGEST_SOURCE: usize = 32 << 10;

struct Kept {
    source: Vec<u8>,
    options: Options,
    /// Each use loads units of its own from it, which a TracePoint can tell from the others.
    image: Vec<u8>,
}

impl Kept {
    fn is_for(&self, source: &[u8], options: &Options) -> bool {
        fn settings(options: &Options) -> impl PartialEq {
            let Options { file, first_line, encoding, frozen_string_literal, places_literals, scopes, .. } = options;
            (first_line, scopes, file, encoding, frozen_string_literal, places_literals)
        }
        self.source == source && settings(&self.options) == settings(options)
    }
}

/// By a hash of the source: the latest such hash, and the latest source that came twice. Most come only once.
#[derive(Default, Trace)]
struct Recent(#[plain] [(u64, Option<Box<Kept>>); PLACES]);
record!(mut Recent as "recent evaluations");
state!(Recent, Realm);

/// As [`super::compile`], for `eval`.
pub(super) fn compile(vm: &mut Vm, source: &[u8], options: Options) -> Result<SharedUnit> {
    let is_measured = vm.state::<Prober>().view(vm).choose.is_some();
    if source.len() > LONGEST_SOURCE || is_measured || keeps_script_lines(vm) {
        return Ok(super::compile(vm, source, options, Purpose::Running)?.unit);
    }
    let frozen_string_literal = compile_option::frozen_literals(vm, NIL)?;
    let options =
        Options { frozen_string_literal, places_literals: vm.state::<PlacesLiterals>().view(vm).0, ..options };
    let (recent, hash) = (vm.state::<Recent>(), vm.hash_bytes(source));
    let (latest, kept) = &mut recent.edit(vm).0[hash as usize % PLACES];
    if let Some(kept) = kept.as_ref().filter(|kept| kept.is_for(source, &options)) {
        return Ok(SharedUnit::load(&kept.image, None));
    }
    let repeated = (std::mem::replace(latest, hash) == hash).then(|| options.clone());
    let compiled = super::compile(vm, source, options, Purpose::Running)?;
    if let Some(options) = repeated.filter(|_| compiled.warnings.is_empty()) {
        let kept = Kept { source: source.into(), options, image: compiled.image };
        recent.edit(vm).0[hash as usize % PLACES].1 = Some(Box::new(kept));
    }
    Ok(compiled.unit)
}
