//! The MCP server: the tools as an agent sees them. Nothing outside this module is async.

mod actions;
mod parameters;

use std::sync::Arc;

pub use actions::Workplace;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolResult, ContentBlock, Implementation, ServerCapabilities, ServerConfig};
use rmcp::{ServerHandler, ServiceExt, tool, tool_handler, tool_router};

use crate::error::{Context, Error, Result};

const INSTRUCTIONS: &str = "tuirec runs terminal programs (editors, shells, TUIs) and shows you their screens. \
    Call start, then run_steps as often as you need, then close. All that you do is recorded: after close, \
    replay checks whether another build of the program still behaves the same.";

#[derive(Clone)]
struct Server(Arc<Workplace>);

/// Serves until the client closes standard input. Sessions live on.
pub fn serve(workplace: Workplace) -> Result<()> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().cannot("start the server")?;
    let served = runtime.block_on(async {
        let service = Server(Arc::new(workplace)).serve(rmcp::transport::stdio()).await;
        service.cannot("greet the MCP client")?.waiting().await.cannot("serve MCP").map(drop)
    });
    // A tool that still waits for a screen has nobody left to answer.
    runtime.shutdown_background();
    served
}

impl Server {
    /// A failure is a result too, so that the agent reads its cause.
    async fn act<P: Send + 'static>(
        &self,
        action: fn(&Workplace, P) -> Result<Vec<ContentBlock>>,
        parameters: P,
    ) -> CallToolResult {
        let workplace = Arc::clone(&self.0);
        let acted = tokio::task::spawn_blocking(move || action(&workplace, parameters)).await;
        match acted.unwrap_or_else(|cause| Err(Error::system(cause.to_string()))) {
            Ok(content) => CallToolResult::success(content),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        }
    }
}

#[tool_router]
impl Server {
    /// Start a terminal program in a named session, and return its first screen. The session runs until it is closed.
    #[tool]
    async fn start(&self, Parameters(start): Parameters<parameters::Start>) -> CallToolResult {
        self.act(Workplace::start, start).await
    }

    /// Type, click or wait in a session, and return the screen afterwards. Steps are split at `;` or a line end.
    /// Quote text as in a shell. Input waits until the program is ready, so no sleeps are needed.
    /// Input: `type TEXT`, `line TEXT` (types, then presses Enter), `paste TEXT`, `key NAME...` (Enter, Escape, Tab,
    /// Up, F5, Ctrl+C, Alt+x, Shift+Tab, or one character), `click X Y` (column, row, from 0), `click-text TEXT`,
    /// `drag X Y X Y`, `scroll up|down [N]`, `resize COLSxROWS`.
    /// Waiting: `wait-for REGEX [10s]`, `wait-gone REGEX [10s]`, `wait-idle`, `wait-exit [STATUS]`, `wait 500ms`.
    /// Others: `expect REGEX`, `mark NAME`, `shell CMD` (a side command), `quit`.
    /// Example: `line "ls -l"; wait-for total; key Ctrl+L`
    #[tool]
    async fn run_steps(&self, Parameters(steps): Parameters<parameters::Steps>) -> CallToolResult {
        self.act(Workplace::run_steps, steps).await
    }

    /// Read a session's screen without touching it: as text, as JSON with colours and the cursor, or as a PNG picture.
    #[tool(annotations(read_only_hint = true))]
    async fn screen(&self, Parameters(look): Parameters<parameters::Look>) -> CallToolResult {
        self.act(Workplace::screen, look).await
    }

    /// List the sessions, running or not, and the project's recordings.
    #[tool(annotations(read_only_hint = true))]
    async fn list(&self) -> CallToolResult {
        self.act(Workplace::list, ()).await
    }

    /// End a session and keep what was done in it as a recording. Returns the last screen and the recording's name.
    #[tool]
    async fn close(&self, Parameters(close): Parameters<parameters::Close>) -> CallToolResult {
        self.act(Workplace::close, close).await
    }

    /// Feed recordings' input to the program again, or to another build of it, and return the verdicts (same, differs
    /// or error) with a diff of the screens that differ.
    #[tool]
    async fn replay(&self, Parameters(replay): Parameters<parameters::Replay>) -> CallToolResult {
        self.act(Workplace::replay, replay).await
    }

    /// Read the audit log of recordings and replays: the latest entries, or one entry with its diff.
    #[tool(annotations(read_only_hint = true))]
    async fn audit_log(&self, Parameters(query): Parameters<parameters::AuditLog>) -> CallToolResult {
        self.act(Workplace::audit_log, query).await
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("tuirec", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }
}
