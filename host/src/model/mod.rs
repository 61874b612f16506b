//! Model providers' clients.
