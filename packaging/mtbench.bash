# shellcheck shell=bash
# Completion for mtbench. Flags and modes come from --help, so they are never out of date.

_mtbench() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words
  case $previous in
    --mode) words=$("$1" --help | sed -n '/^Modes:/,/^$/s/^  \([a-z]\+\) .*/\1/p') ;;
    --layout) words="auto file general system" ;;
    --durability) words="full relaxed off" ;;
    *) [[ $current != -* ]] || words=$("$1" --help | sed -n 's/^  \(-., \)\?\(--[a-z_-]\+\).*/\2/p') ;;
  esac
  mapfile -t COMPREPLY < <(compgen -W "${words-}" -- "$current")
}

complete -o default -F _mtbench mtbench
