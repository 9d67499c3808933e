#!/bin/sh
# Claude Code as a test subject: offline, with a fake key, against mock-api.js. docs/claude-code.md uses it.
#
#   claude.sh install VERSION     from npm, into .versions beside this script
#   claude.sh VERSION [ARGS...]   runs it, under `tuirec --fixture` only
#
# It needs Linux, npm, node, unshare and ip.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
key=fake-key-that-only-the-mock-sees
port=8787

binary() {
    for file in "$here/.versions/$1"/node_modules/@anthropic-ai/claude-code-linux-*/claude; do
        [ -x "$file" ] && echo "$file" && return
    done
}

fail() {
    echo "$1" >&2
    exit 2
}

case ${1:?give a version, or install and a version} in
install)
    version=${2:?give a version}
    binary "$version" > /dev/null ||
        npm install --silent --ignore-scripts --prefix "$here/.versions/$version" "@anthropic-ai/claude-code@$version"
    binary "$version" > /dev/null || fail "$version has no native binary"
    ;;
--isolated)
    shift
    PATH=$PATH:/usr/sbin:/sbin ip link set lo up
    { node "$here/mock-api.js" $port & } | read -r _listening
    tuirec_folder=$(dirname "$(command -v tuirec || echo /usr/bin/tuirec)")
    exec env -i PATH="$tuirec_folder:/usr/bin:/bin" HOME="$HOME" TERM="$TERM" LANG="$LANG" TZ="$TZ" \
        ANTHROPIC_API_KEY=$key ANTHROPIC_BASE_URL=http://127.0.0.1:$port \
        DISABLE_AUTOUPDATER=1 DISABLE_TELEMETRY=1 DISABLE_ERROR_REPORTING=1 \
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 "$@"
    ;;
*)
    # The settings below are written to HOME, which must not be anyone's real one.
    case $HOME in
    */tuirec-*/work/.home) ;;
    *) fail "run this under tuirec with --fixture, which gives it a throwaway HOME and project" ;;
    esac
    claude=$(binary "$1") || fail "$1 is not installed: run claude.sh install $1"
    shift
    mkdir -p "$HOME/.claude"
    # Without any one of these, it stops at a dialog.
    echo '{ "enabledMcpjsonServers": ["probe"] }' > "$HOME/.claude/settings.json"
    cat > "$HOME/.claude.json" << JSON
{
  "hasCompletedOnboarding": true,
  "customApiKeyResponses": { "approved": ["$(printf %s $key | tail -c 20)"] },
  "projects": { "$PWD": { "hasTrustDialogAccepted": true } }
}
JSON
    # A network with nothing in it but loopback. The user stays the same, so that probes find their session.
    exec unshare --net --map-current-user --keep-caps "$here/claude.sh" --isolated "$claude" "$@"
    ;;
esac
