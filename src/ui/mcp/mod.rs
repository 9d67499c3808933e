//! The MCP server: the tools as an agent sees them.

mod context;
mod flags;
mod pages;
mod recordings;
mod sessions;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use base64::Engine;
pub use context::ServerContext;
pub use flags::Flags;
use rmcp::handler::server::router::tool::ToolRouter;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock, Implementation, ServerCapabilities, ServerConfig};
use rmcp::schemars::{self, JsonSchema};
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde_json::{Map, Value};

use self::context::ToolReply;
use self::pages::{Pages, ShownPage};
use crate::base::error::{Context, Error, Result};
use crate::workflows::sessions::Cancellation;

const INSTRUCTIONS: &str = "tuirec runs terminal programs (editors, shells, TUIs) and shows you their screens. \
    Call start, then run_steps as often as you need, then close. All that you do is recorded, and is a test from \
    then on: replay checks whether the program still behaves the same, and review accepts a change that is meant.";

type ToolContext = RequestContext<RoleServer>;

#[derive(serde::Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct More {
    /// The number that the long reply gave.
    reply: usize,
    /// From 1.
    page: usize,
}

struct McpServer {
    server: Arc<ServerContext>,
    tools: ToolRouter<Self>,
    pages: Mutex<Pages>,
}

/// Serves until the client closes standard input. Sessions live on.
pub fn serve(server: ServerContext) -> Result<()> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start the server")?;
    let served = runtime.block_on(async {
        let service = McpServer::new(server).serve(rmcp::transport::stdio()).await;
        service.cannot("greet the MCP client")?.waiting().await.cannot("serve MCP").map(drop)
    });
    // A tool that still waits for a screen is not waited for: its client is gone.
    runtime.shutdown_background();
    served
}

impl McpServer {
    fn new(server: ServerContext) -> Self {
        let mut tools = Self::tool_router();
        let mut add_parameters = |tool: &str, flags: Map<String, Value>| {
            let route = tools.map.get_mut(tool).expect("a tool of this server");
            let schema = Arc::make_mut(&mut route.attr.input_schema);
            schema["properties"].as_object_mut().expect("a tool with parameters").extend(flags);
            schema.insert("additionalProperties".to_owned(), false.into());
        };
        add_parameters("start", server.start_flags.properties());
        add_parameters("replay", server.replay_flags.properties());
        Self { server: Arc::new(server), tools, pages: Mutex::default() }
    }

    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.pages.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Every reply passes through here, and so through the gate for secrets and the limit on its length.
    /// A failure is a result too, so that the agent reads its cause.
    async fn act<P: Send + 'static>(
        &self,
        action: fn(&ServerContext, P, &Cancellation) -> Result<ToolReply>,
        parameters: P,
        request: ToolContext,
    ) -> CallToolResult {
        let (server, cancellation) = (Arc::clone(&self.server), Cancellation::default());
        if let Some(client) = request.client_info() {
            server.client.get_or_init(|| format!("{:.100} {:.40}", client.name, client.version));
        }
        let watched = cancellation.clone();
        let acting = tokio::task::spawn_blocking(move || action(&server, parameters, &watched));
        let Some(acted) = request.ct.run_until_cancelled(acting).await else {
            cancellation.cancel();
            return CallToolResult::error(vec![ContentBlock::text("cancelled")]);
        };
        let block = |text: &str, opening| {
            vec![ContentBlock::text(self.pages().bound(self.server.secrets().redact(text), opening))]
        };
        match acted.unwrap_or_else(|cause| Err(Error::system(cause.to_string()))) {
            Ok(ToolReply::Text(text, opening)) => CallToolResult::success(block(&text, opening)),
            Ok(ToolReply::Png(picture)) => {
                let data = base64::engine::general_purpose::STANDARD.encode(picture);
                CallToolResult::success(vec![ContentBlock::image(data, "image/png")])
            }
            Err(error) => CallToolResult::error(block(&error.to_string(), ShownPage::Last)),
        }
    }
}

#[tool_router]
impl McpServer {
    /// Start a terminal program in a named session, or resume one, and return its first screen. The session runs
    /// until it is closed. Give a `fixture` if the program changes files, so that its recording can be replayed.
    #[tool]
    async fn start(
        &self,
        Parameters(start): Parameters<sessions::StartParameters>,
        request: ToolContext,
    ) -> CallToolResult {
        self.act(ServerContext::start, start, request).await
    }

    /// Type, click or wait in a session, and return the screen afterwards. Give text that has quotes, `;` or `#` in
    /// it as `text`. `steps` are split at `;` or a line end, and quoted as in a shell. Input waits until the program is
    /// ready, so no sleeps are needed.
    /// Input: `type TEXT`, `line TEXT` (types, then presses Enter), `paste TEXT`, `secret VAR`, `key NAME...` (Enter,
    /// Escape, Tab, Up, F5, Ctrl+C, Alt+x, Shift+Tab, or one character), `click X Y` (column, row, from 0),
    /// `click-text TEXT`, `drag X Y X Y`, `scroll up|down [N]`, `resize COLSxROWS`, `signal NAME`.
    /// Waiting: `wait-for REGEX [10s]`, `wait-gone REGEX [10s]`, `wait-output REGEX` (not the echo), `wait-rest`,
    /// `wait-idle`, `wait-exit [STATUS]`, `wait 500ms`.
    /// Others: `expect REGEX`, `expect-state POINTER JSON`, `expect-request REGEX`,
    /// `check CMD` (a replay compares its output),
    /// `mark NAME`, `shell CMD` (a side command, whose output is returned), `quit`.
    /// Example: `line "ls -l"; wait-for total; key Ctrl+L`
    #[tool]
    async fn run_steps(
        &self,
        Parameters(steps): Parameters<sessions::Steps>,
        request: ToolContext,
    ) -> CallToolResult {
        self.act(ServerContext::run_steps, steps, request).await
    }

    /// Read a session's screen without touching it, also while steps run or it is suspended: as text, as JSON with
    /// colours and the cursor, or as a PNG picture.
    #[tool(annotations(read_only_hint = true))]
    async fn screen(
        &self,
        Parameters(look): Parameters<sessions::LookParameters>,
        request: ToolContext,
    ) -> CallToolResult {
        self.act(ServerContext::screen, look, request).await
    }

    /// List the sessions, running or not, and the project's recordings, or the steps of one recording.
    #[tool(annotations(read_only_hint = true))]
    async fn list(
        &self,
        Parameters(list): Parameters<sessions::List>,
        request: ToolContext,
    ) -> CallToolResult {
        self.act(ServerContext::list, list, request).await
    }

    /// End a session, and keep what was done in it as a recording, replace a recording with it, or discard it.
    /// Returns the last screen and the recording's name.
    #[tool]
    async fn close(
        &self,
        Parameters(close): Parameters<sessions::Close>,
        request: ToolContext,
    ) -> CallToolResult {
        self.act(ServerContext::close, close, request).await
    }

    /// Feed recordings' input to the program again, or to another build of it, and return the verdicts (same, differs
    /// or error) with a diff of the screens that differ. A run that differs waits for `review`. With `edit`, change
    /// the steps of a recording.
    #[tool]
    async fn replay(
        &self,
        Parameters(replay): Parameters<recordings::ReplayParameters>,
        request: ToolContext,
    ) -> CallToolResult {
        self.act(ServerContext::replay, replay, request).await
    }

    /// Show the changes that replays have found, each with its id. Accept them to make the new behaviour the
    /// recorded one, or reject them to keep the recording as it is.
    #[tool]
    async fn review(
        &self,
        Parameters(review): Parameters<recordings::ReviewParameters>,
        request: ToolContext,
    ) -> CallToolResult {
        self.act(ServerContext::review, review, request).await
    }

    /// Mend a recording that differs from the unchanged program, as one with a clock or random ids does: learn the
    /// masks that it needs, and store them in it.
    #[tool]
    async fn stabilize(
        &self,
        Parameters(given): Parameters<recordings::Stabilize>,
        request: ToolContext,
    ) -> CallToolResult {
        self.act(ServerContext::stabilize, given, request).await
    }

    /// Read the audit log of recordings and replays: the latest entries, or one entry with its diff.
    #[tool(annotations(read_only_hint = true))]
    async fn audit_log(
        &self,
        Parameters(query): Parameters<recordings::AuditLog>,
        request: ToolContext,
    ) -> CallToolResult {
        self.act(ServerContext::audit_log, query, request).await
    }

    /// Read another page of a reply that was too long.
    #[tool(annotations(read_only_hint = true))]
    async fn more(&self, Parameters(More { reply, page }): Parameters<More>) -> CallToolResult {
        match self.pages().page(reply, page) {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        }
    }
}

#[tool_handler(router = self.tools)]
impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tuirec", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }
}
