//! CopilotKit's runtime protocol.
