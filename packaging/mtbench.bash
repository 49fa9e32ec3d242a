# shellcheck shell=bash
# Completion for mtbench. Flags and their values come from the program, so they are never out of date.

_mtbench() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words='' flag values
  # bash makes three words of --flag=value.
  [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
  [[ $current != = ]] || current=''
  while read -r flag values; do
    [[ $current != -* ]] || words+=" $flag"
    [[ $previous != "$flag" ]] || words+=" $values"
  done < <("$1" --print completions)
  # Of a list, only the last value is open.
  local open=${current##*,}
  mapfile -t COMPREPLY < <(compgen -P "${current%"$open"}" -W "$words" -- "$open")
}

complete -o default -F _mtbench mtbench
