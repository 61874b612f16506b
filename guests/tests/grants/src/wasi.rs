//! Requests made without the SDK. Each tells how much of its body the host takes in one write.

use helix::{Value, json};

pub fn post_p2(authority: &str, path: &str, timeout_ms: Option<u64>) -> Value {
    use wasip2::http::types::{Fields, Method, OutgoingBody, OutgoingRequest, RequestOptions, Scheme};

    let (request, options) = (OutgoingRequest::new(Fields::new()), RequestOptions::new());
    request.set_method(&Method::Post).unwrap();
    request.set_scheme(Some(&Scheme::Http)).unwrap();
    request.set_authority(Some(authority)).unwrap();
    if request.set_path_with_query(Some(path)).is_err() {
        return json!({ "error": "path" });
    }
    options.set_first_byte_timeout(timeout_ms.map(|millis| millis * 1_000_000)).unwrap();
    let body = request.body().unwrap();
    let write = body.write().unwrap().check_write().unwrap();
    OutgoingBody::finish(body, None).unwrap();
    let response = wasip2::http::outgoing_handler::handle(request, Some(options)).and_then(|pending| {
        pending.subscribe().block();
        pending.get().unwrap().unwrap()
    });
    match response {
        Ok(response) => json!({ "status": response.status(), "write": write }),
        Err(code) => json!({ "error": format!("{code:?}") }),
    }
}

pub async fn post_p3(authority: &str) -> Value {
    use wasip3::http::types::{Fields, Method, Request, Scheme};

    const OFFERED: usize = 1 << 20;
    let ((mut writer, contents), (_, trailers)) = (wasip3::wit_stream::new(), wasip3::wit_future::new(|| Ok(None)));
    let (request, _) = Request::new(Fields::new(), Some(contents), trailers, None);
    request.set_method(&Method::Post).unwrap();
    request.set_scheme(Some(&Scheme::Http)).unwrap();
    request.set_authority(Some(authority)).unwrap();
    request.set_path_with_query(Some("/")).unwrap();
    let write = async move { OFFERED - writer.write(vec![0; OFFERED]).await.1.remaining() };
    let (response, write) = futures::future::join(wasip3::http::client::send(request), write).await;
    json!({ "status": response.unwrap().get_status_code(), "write": write })
}
