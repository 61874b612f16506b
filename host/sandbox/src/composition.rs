//! Components that are made of other components.

use wasmparser::{Parser, Payload};

use crate::engine::CORE_INSTANCES;

/// The slots that one instance of a valid component takes. Each inner component with code can wait on
/// a stack of its own, and a slot has one stack, so with fewer it could take other pipelines' stacks.
pub fn slots_needed(wasm: &[u8]) -> u32 {
    let (mut depth, mut has_inner_code, mut instantiations) = (0, false, 0);
    for payload in Parser::new(0).parse_all(wasm).map_while(Result::ok) {
        match payload {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            Payload::InstanceSection(_) => has_inner_code |= depth > 1,
            Payload::ComponentInstanceSection(section) => instantiations += section.count(),
            _ => {}
        }
    }
    // An instantiation inside a component that is itself instantiated again at most doubles the count.
    if has_inner_code { 2u32.saturating_pow(instantiations).min(CORE_INSTANCES) } else { 1 }
}
