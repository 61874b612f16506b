//! The state that a run shares with its front end.

use json_patch::{Patch, PatchOperation};
use serde_json::Value;

use crate::pipe::weigh_json;
use crate::{Code, Failure};

/// A `copy` can double the state, so a short patch could otherwise fill the machine.
const MAX_COPIED_BYTES: usize = 4 << 20;

/// Applies all of the patch, or none of it.
pub fn apply_patch(state: &mut Value, patch: &Patch) -> Result<(), Failure> {
    let apply = |state: &mut Value, operations: &[PatchOperation]| {
        json_patch::patch(state, operations).map_err(|error| {
            Failure::new(Code::InvalidOutput, format!("The pipeline's state patch does not apply: {error}."))
        })
    };
    let copies = |operation: &PatchOperation| matches!(operation, PatchOperation::Copy(_));
    if !patch.iter().any(copies) {
        return apply(state, patch);
    }
    let mut next = state.clone();
    for operation in patch.iter() {
        if copies(operation) && weigh_json(&next) > MAX_COPIED_BYTES {
            let message = "A state patch may not copy within more than 4 MiB of state.";
            return Err(Failure::new(Code::OutputLimit, message));
        }
        apply(&mut next, std::slice::from_ref(operation))?;
    }
    *state = next;
    Ok(())
}
