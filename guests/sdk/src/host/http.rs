//! Requests over `wasi:http` 0.3.

use std::pin::Pin;

use wasip3::http::types::{self, ErrorCode, Fields, Method, Scheme};
use wasip3::{wit_future, wit_stream};
use wit_bindgen::{FutureReader, StreamReader, StreamResult};

use crate::http::{Request, Response};
use crate::{Error, Result};

/// As much as the host hands over at once.
const READ_BYTES: usize = 64 * 1024;

/// A piece of a body, and the rest. None at the end.
type Next = Result<Option<(Vec<u8>, Body)>>;

/// The wait for the next piece. It outlives a `read` that is dropped, since the host may have handed it over already.
pub struct Body(Option<Pin<Box<dyn Future<Output = Next>>>>);

impl Body {
    /// `end` tells a whole body from one that was cut.
    fn new(mut stream: StreamReader<u8>, end: FutureReader<Result<Option<Fields>, ErrorCode>>) -> Self {
        Body(Some(Box::pin(async move {
            loop {
                let (status, bytes) = stream.read(Vec::with_capacity(READ_BYTES)).await;
                if !bytes.is_empty() {
                    return Ok(Some((bytes, Body::new(stream, end))));
                }
                if status == StreamResult::Dropped {
                    return end.await.map(|_| None).map_err(explain);
                }
            }
        })))
    }

    pub async fn read(&mut self) -> Result<Option<Vec<u8>>> {
        let Some(next) = &mut self.0 else { return Ok(None) };
        let next = next.await;
        self.0 = None;
        let Some((bytes, rest)) = next? else { return Ok(None) };
        *self = rest;
        Ok(Some(bytes))
    }
}

pub async fn send(request: Request) -> Result<Response> {
    let url: http::Uri = request.url.parse()?;
    let scheme = match url.scheme_str() {
        Some("https") => Scheme::Https,
        Some("http") => Scheme::Http,
        _ => return Err(Error::private("a request's URL must begin with https:// or http://")),
    };
    let mut headers: Vec<_> = request.headers.into_iter().map(|(name, value)| (name, value.into_bytes())).collect();
    let (writer, contents) = request.body.is_some().then(wit_stream::new::<u8>).unzip();
    headers.extend(request.body.as_ref().map(|body| ("content-length".into(), body.len().to_string().into_bytes())));

    let (_, trailers) = wit_future::new(|| Ok(None));
    let (outgoing, _) = types::Request::new(Fields::from_list(&headers)?, contents, trailers, None);
    outgoing
        .set_method(&Method::Other(request.method))
        .and(outgoing.set_scheme(Some(&scheme)))
        .and(outgoing.set_authority(url.authority().map(|authority| authority.as_str())))
        .and(outgoing.set_path_with_query(Some(&path_with_query(&url))))
        .map_err(|()| Error::private("a request's method or URL is not valid"))?;
    if let Some((mut writer, body)) = writer.zip(request.body) {
        wit_bindgen::spawn_local(async move { _ = writer.write_all(body).await });
    }

    let response = wasip3::http::client::send(outgoing).await.map_err(explain)?;
    let (status, headers) = (response.get_status_code(), response.get_headers().copy_all());
    let headers = headers.into_iter().map(|(name, value)| (name, String::from_utf8_lossy(&value).into_owned()));
    let (_, outcome) = wit_future::new(|| Ok(()));
    let (bytes, end) = types::Response::consume_body(response, outcome);
    Ok(Response { status, headers: headers.collect(), body: Body::new(bytes, end) })
}

fn path_with_query(url: &http::Uri) -> String {
    url.query().map_or_else(|| url.path().to_owned(), |query| format!("{}?{query}", url.path()))
}

fn explain(code: ErrorCode) -> Error {
    match code {
        ErrorCode::HttpRequestDenied | ErrorCode::DestinationIpProhibited => crate::http::denied(),
        _ => Error::private(format_args!("an HTTP request failed: {code:?}")),
    }
}
