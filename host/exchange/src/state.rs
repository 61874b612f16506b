//! The state that a run shares with its front end.

use json_patch::{Patch, PatchOperation};
use serde_json::Value;

use crate::pipe::weigh_json;
use crate::{Code, Failure};

/// A `copy` can double the state, so a short patch could otherwise fill the machine.
const MAX_COPIED_BYTES: usize = 4 << 20;

/// Applies all of the patch. After a failure the state is of no further use.
pub fn apply_patch(state: &mut Value, patch: &Patch) -> Result<(), Failure> {
    for operation in patch.iter() {
        if matches!(operation, PatchOperation::Copy(_)) && weigh_json(state) > MAX_COPIED_BYTES {
            return Err(Failure::new(Code::OutputLimit, "A state patch may not copy within more than 4 MiB of state."));
        }
        json_patch::patch(state, std::slice::from_ref(operation)).map_err(|error| {
            Failure::new(Code::InvalidOutput, format!("The pipeline's state patch does not apply: {error}."))
        })?;
    }
    Ok(())
}
