//! What passes between the proxy's thread and the session.

use crate::recording::cast::{Headers, HttpEnd, Request, Response};

/// A response comes as its head, its data, and its end. One that never came has only an end.
#[derive(Clone, Debug)]
pub enum ResponsePart {
    Head(Response),
    Data(Vec<u8>),
    Trailers(Headers),
    End(HttpEnd),
}

/// Hands the program a piece of a recorded answer.
pub type Answerer = Box<dyn Fn(ResponsePart) + Send>;

/// All of it is as it was on the wire, credentials included.
pub enum ProxyEvent {
    /// The program has made a request. With an `answerer`, no server is asked.
    Asked { id: u64, request: Request, body: Vec<u8>, answerer: Option<Answerer> },
    /// A piece of the answer is on its way to the program.
    Passed { id: u64, piece: ResponsePart },
}
