//! A session's side of the proxy: it turns what passes into events, and at replay it answers.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsString;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::notice::{Answerer, ProxyEvent, ResponsePart};
use super::places::Places;
use super::proxy::Proxy;
use super::quotes::UsersFiles;
use super::script::AnswerScript;
use super::served::{self, CallIds};
use super::stand_ins::HiddenValues;
use super::stored::{self, Arriving};
use crate::base::error::Result;
use crate::os::NetworkGuard;
use crate::recording::cast::{
    Exchange, Exchanges, HttpEnd, HttpEvent, HttpPart, Position, Recipe, Request, own_servers,
};
use crate::recording::http::{RequestContent, texts_in};
use crate::recording::secrets::{Secrets, is_numbered};

/// How long the answer to a request waits for one that came before it in the recording. A program that makes the two
/// at once sends the other meanwhile, and only one that has changed their order does not.
const WAIT_FOR_EARLIER: Duration = Duration::from_secs(1);

/// Where answers come from.
#[derive(Clone, Default)]
pub enum AnswerSource {
    #[default]
    Servers,
    /// The servers, in a replay that knows what to expect.
    Live(AnswerScript),
    Recording(AnswerScript),
}

pub struct Traffic {
    proxy: Proxy,
    source: AnswerSource,
    places: Places,
    files: UsersFiles,
    hidden_values: HiddenValues,
    call_ids: CallIds,
    open: BTreeMap<u64, Open>,
    /// The step of the recording that comes next.
    step: usize,
    /// With none, answers come as soon as their step has.
    times: Option<StepTimes>,
    /// On the program's clock, as of the last look.
    now: Duration,
    /// All so far, as they are stored. Kept only in a replay.
    pub exchanges: Exchanges,
    pub has_requests: bool,
    /// Each as a text to search, until the session takes them.
    pub new_requests: Vec<String>,
}

/// An exchange that has not ended.
#[derive(Default)]
struct Open {
    response: Arriving,
    playing: Option<Playing>,
}

/// When the last step was taken: in the recording, and in this run.
#[derive(Clone, Copy)]
pub struct StepTimes {
    pub recorded: Duration,
    pub taken: Duration,
}

/// A recorded answer on its way.
struct Playing {
    answerer: Answerer,
    /// Each with its place in the recording.
    held: VecDeque<(Position, ResponsePart)>,
    /// Pieces that the proxy has been given, and has not passed on.
    in_flight: usize,
    /// The request's place in the recording, and its time in this run.
    began: Position,
    asked_at: Duration,
    /// The index of its exchange, while it waits for an earlier request.
    is_ahead: Option<usize>,
}

impl Playing {
    /// When the next piece is due, unless that is after a later step than `step`. It follows the request or the last
    /// step, whichever came later in the recording, by as long as it did there.
    fn next_due(&self, step: usize, times: Option<StepTimes>) -> Option<Duration> {
        let (at, _) = self.held.front()?;
        match times {
            _ if self.is_ahead.is_some() => Some(self.asked_at + WAIT_FOR_EARLIER),
            _ if at.step > step.max(self.began.step) => None,
            Some(_) if at.step == self.began.step && step <= at.step => {
                Some(self.asked_at + at.time.saturating_sub(self.began.time))
            }
            Some(times) if at.step == step => Some(times.taken + at.time.saturating_sub(times.recorded)),
            _ => Some(Duration::ZERO),
        }
    }
}

/// The request much as it was sent, and then the strings of its body without their escapes.
fn searchable(Exchange { request, sent, .. }: &Exchange, content: &RequestContent) -> String {
    let headers: String = request.headers.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
    let (body, texts) = (String::from_utf8_lossy(sent), texts_in(&content.body).join("\n"));
    format!("{} {}\n{headers}\n{body}\n{texts}", request.method, request.url)
}

/// What a program gets for a secret variable that is not set, where no server will see it.
pub fn made_up_value(name: &str) -> String {
    format!("made-up-by-tuirec-for-{name}")
}

impl Traffic {
    /// Starts the proxy if the recipe asks for one, and points the program's variables at it. The user's own files
    /// are in `folder`.
    pub fn start(
        recipe: &Recipe,
        source: AnswerSource,
        mut places: Places,
        folder: PathBuf,
        guard: Option<Arc<NetworkGuard>>,
        env: &mut BTreeMap<OsString, OsString>,
    ) -> Result<Option<Self>> {
        if !recipe.records_http() {
            return Ok(None);
        }
        let proxy = Proxy::start(recipe, !matches!(source, AnswerSource::Recording(_)), guard, env)?;
        if let AnswerSource::Live(script) | AnswerSource::Recording(script) = &source {
            places.add_recorded_root(script.exchanges().iter().find_map(|it| it.request.root.as_ref()));
        }
        if let (AnswerSource::Recording(script), None) = (&source, &recipe.fixture) {
            // The program had these from its caller. No server checks them now.
            let sent = script.exchanges().iter().flat_map(|exchange| &exchange.request.credentials);
            for name in sent.filter(|name| !is_numbered(name)) {
                env.entry(name.into()).or_insert_with(|| made_up_value(name).into());
            }
        }
        for (variable, address) in proxy.bases() {
            places.add(variable, address);
        }
        Ok(Some(Self {
            proxy,
            source,
            places,
            files: UsersFiles::under(folder),
            hidden_values: HiddenValues::default(),
            call_ids: CallIds::default(),
            open: BTreeMap::new(),
            step: 1,
            times: None,
            now: Duration::ZERO,
            exchanges: Exchanges::default(),
            has_requests: false,
            new_requests: Vec::new(),
        }))
    }

    /// The events for all that has passed since the last call.
    pub fn take(&mut self, now: Duration, secrets: &mut Secrets) -> Vec<HttpEvent> {
        self.now = now;
        let mut events = Vec::new();
        for notice in self.proxy.notices() {
            events.extend(match notice {
                ProxyEvent::Asked { id, request, body, answerer } => {
                    self.asked(id, request, body, answerer, secrets)
                }
                ProxyEvent::Passed { id, piece } => self.passed(id, piece, secrets),
            });
        }
        self.release();
        events
    }

    fn asked(
        &mut self,
        id: u64,
        request: Request,
        body: Vec<u8>,
        answerer: Option<Answerer>,
        secrets: &mut Secrets,
    ) -> Vec<HttpEvent> {
        self.has_requests = true;
        let mut parts = stored::request(request, &body, &mut self.places, secrets);
        let mut alone = Exchanges::default();
        parts.iter().for_each(|part| alone.add(Position::default(), HttpEvent { id, part: part.clone() }));
        let asked = &alone[0];
        let content = RequestContent::of(asked);
        self.new_requests.push(searchable(asked, &content));
        parts.extend(
            Some(self.files.quoted_in(&content)).filter(|quotes| !quotes.is_empty()).map(HttpPart::Quotes),
        );
        let recorded = match &mut self.source {
            AnswerSource::Live(script) | AnswerSource::Recording(script) => {
                script.take(asked, self.step).map(|index| (index, &script.exchanges()[index]))
            }
            AnswerSource::Servers => None,
        };
        let playing = answerer.map(|answerer| {
            let unknown = ResponsePart::End(HttpEnd::NotRecorded("the recording has no such request".into()));
            let held = recorded.map_or([(Position::default(), unknown)].into(), |(_, recorded)| {
                self.call_ids.note(recorded, asked);
                served::pieces(recorded, &self.places, &self.call_ids, secrets)
            });
            let began = recorded.map(|(_, recorded)| recorded.began).unwrap_or_default();
            let is_ahead = recorded.map(|(index, _)| index);
            Playing { answerer, held, in_flight: 0, began, asked_at: self.now, is_ahead }
        });
        self.open.insert(id, Open { playing, ..Open::default() });
        self.keep(id, parts)
    }

    fn passed(&mut self, id: u64, piece: ResponsePart, secrets: &mut Secrets) -> Vec<HttpEvent> {
        let Some(open) = self.open.get_mut(&id) else { return Vec::new() };
        if let Some(playing) = &mut open.playing {
            playing.in_flight = playing.in_flight.saturating_sub(1);
        }
        let parts = match piece {
            ResponsePart::Head(head) => vec![open.response.add_head(head, &mut self.hidden_values, secrets)],
            ResponsePart::Data(data) => vec![open.response.add_data(&data)],
            ResponsePart::Trailers(trailers) => {
                open.response.add_trailers(trailers, secrets);
                Vec::new()
            }
            ResponsePart::End(end) => {
                let Open { response, .. } = self.open.remove(&id).unwrap_or_default();
                response.end(end, &self.places, &mut self.hidden_values, secrets)
            }
        };
        let has_found_own_server = parts == [HttpPart::End(HttpEnd::OwnServer)];
        let events = self.keep(id, parts);
        if let (true, AnswerSource::Live(script) | AnswerSource::Recording(script)) =
            (has_found_own_server, &mut self.source)
        {
            own_servers(&self.exchanges).into_iter().for_each(|host| script.forget_host(host));
        }
        events
    }

    fn keep(&mut self, id: u64, parts: Vec<HttpPart>) -> Vec<HttpEvent> {
        let events: Vec<_> = parts.into_iter().map(|part| HttpEvent { id, part }).collect();
        if !matches!(self.source, AnswerSource::Servers) {
            for event in &events {
                self.exchanges.add(Position { step: self.step, ..Position::default() }, event.clone());
            }
        }
        events
    }

    /// Says which step of the recording comes next, and lets go what was held back until then.
    pub fn reach(&mut self, step: usize, times: Option<StepTimes>) {
        (self.step, self.times) = (step, times);
        self.release();
    }

    fn release(&mut self) {
        for playing in self.open.values_mut().filter_map(|open| open.playing.as_mut()) {
            if let AnswerSource::Recording(script) = &self.source {
                let has_waited = self.now >= playing.asked_at + WAIT_FOR_EARLIER;
                playing.is_ahead.take_if(|index| has_waited || !script.is_out_of_order(*index));
            }
            while playing.next_due(self.step, self.times).is_some_and(|due| due <= self.now)
                && let Some((_, piece)) = playing.held.pop_front()
            {
                playing.in_flight += 1;
                (playing.answerer)(piece);
            }
        }
    }

    /// When the next piece of a recorded answer is due, if one is before the next step.
    pub fn next_piece_at(&self) -> Option<Duration> {
        let playing = self.open.values().filter_map(|open| open.playing.as_ref());
        playing.filter_map(|playing| playing.next_due(self.step, self.times)).min()
    }

    /// The requests whose answer may go on at any moment. One that is held back for a later step is not.
    pub fn open_requests(&self) -> usize {
        self.open
            .values()
            .filter(|open| open.playing.as_ref().is_none_or(|playing| playing.in_flight > 0))
            .count()
    }

    pub fn ports(&self) -> &[u16] {
        self.proxy.ports()
    }

    /// The same number at two looks means that the proxy slept all the while. `None` while it works.
    pub fn sleep(&self) -> Option<u64> {
        self.proxy.sleep()
    }

    /// Whether the program has yet to make a request that the recording has right before the next step.
    pub fn lacks_request(&self) -> bool {
        match &self.source {
            AnswerSource::Servers => false,
            AnswerSource::Live(script) | AnswerSource::Recording(script) => script.lacks_request(self.step),
        }
    }

    /// Closes the proxy, and gives the last events.
    pub fn finish(&mut self, secrets: &mut Secrets) -> Vec<HttpEvent> {
        self.proxy.stop();
        let mut events = self.take(self.now, secrets);
        for id in self.open.keys().copied().collect::<Vec<_>>() {
            events.extend(self.passed(id, ResponsePart::End(HttpEnd::Abandoned), secrets));
        }
        events
    }
}

/// Readable when there is something to take.
impl AsFd for Traffic {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.proxy.as_fd()
    }
}
