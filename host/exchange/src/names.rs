//! The headers and properties that the host itself sets.

pub const STREAM: &str = "HelixStream";
/// `true` where the client shows A2UI surfaces.
pub const CAN_DRAW: &str = "HelixCanDraw";
pub const AGUI_THREAD_ID: &str = "HelixAGUIThreadID";
pub const AGUI_RUN_ID: &str = "HelixAGUIRunID";
pub const AGUI_STATE: &str = "HelixAGUIState";
pub const AGUI_TOOLS: &str = "HelixAGUITools";
pub const A2UI_SURFACE_ID: &str = "HelixA2UISurfaceID";
pub const A2UI_EVENT_TYPE: &str = "HelixA2UIEventType";
pub const A2UI_COMPONENT_ID: &str = "HelixA2UIComponentID";

pub const SESSION_STATE: &str = "helix.session.state";
pub const RESPONSE_CONTENT: &str = "helix.response.content";
pub const AGUI_CONTEXT: &str = "helix.agui.context";
pub const AGUI_FORWARDED_PROPS: &str = "helix.agui.forwardedProps";
/// Answers to the last run's interrupts: `[{interruptId, status, payload}]`.
pub const RESUME: &str = "helix.resume";
/// `{code, message}`, inside `on-error`.
pub const ERROR: &str = "helix.error";
