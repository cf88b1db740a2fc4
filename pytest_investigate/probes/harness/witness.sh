# Run a shell witness so that any failing command fails it, and leave a mark if it ran to its end.
# `set -e` alone overlooks `! a` and `a && b`, so each statement is run, and judged, by itself.
_script=$1 _mark=$2 _statement= _guard='&&.*(exit|return|continue|break)'
set --
shopt -s inherit_errexit 2>/dev/null
set -eo pipefail
exit() {
    local status=${1:-$?}
    if [ "$status" = 0 ] && [ "$BASH_SUBSHELL" = 0 ]; then : >"$_mark"; fi
    builtin exit "$status"
}
while [ -n "$_script" ]; do
    _line=${_script%%$'\n'*}
    _script=${_script:${#_line}+1}
    _statement+=$_line$'\n'
    if [ -n "$_script" ] && ! (eval "_whole() { :"$'\n'"$_statement}") 2>/dev/null; then continue; fi
    # `bad && exit 1` is meant to go on when `bad` fails.
    if [[ $_statement =~ $_guard ]]; then _statement+=:; fi
    trap 'echo "this failed: ${_statement%%$'"'\n'"'*}" >&2' ERR
    eval "$_statement"
    trap - ERR
    _statement=
done
: >"$_mark"
