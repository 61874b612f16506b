//! The playground: a page for trying any workflow, and the calls that it makes.

mod page;
mod runs;

pub use page::routes as page;
pub use runs::routes;

/// The token is in the fragment, which a browser sends to no server.
pub fn address(admin_url: &str, token: &str) -> String {
    let token: String = url::form_urlencoded::byte_serialize(token.as_bytes()).collect();
    format!("{admin_url}/playground/#token={token}")
}
