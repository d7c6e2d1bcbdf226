# Completion of aicsim for bash. `aicsim __complete WORD...` knows what may come next: its first
# line is "none", "folders" or "files" with their extensions, and the others are WORD<tab>MEANING.
# shellcheck shell=bash

_aicsim() {
  # bash cuts words at = and :, so those that touch are joined again.
  local line=${COMP_LINE:0:COMP_POINT} words=() piece gap i
  for ((i = 0; i <= COMP_CWORD; i++)); do
    gap=${line%%[![:space:]]*}
    line=${line#"$gap"}
    piece=${line:0:${#COMP_WORDS[i]}}
    line=${line#"$piece"}
    piece=${piece//[\"\'\\]/}
    if [[ -n $gap || $i == 0 ]]; then words+=("$piece"); else words[-1]+=$piece; fi
  done

  # Only the end of the word is replaced.
  local typed=${2//\\/} word=${words[-1]} kind extensions candidate
  local kept=${word%"$typed"}
  COMPREPLY=()
  {
    read -r kind extensions
    while IFS=$'\t' read -r candidate _; do COMPREPLY+=("${candidate#"$kept"}"); done
  } < <("${words[0]/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
  [[ ${COMPREPLY[0]-} == *[.=] ]] && compopt -o nospace

  [[ $kind == files || $kind == folders ]] || return 0
  local named=${#COMPREPLY[@]}
  while IFS= read -r candidate; do
    if [[ -d ${candidate/#\~/$HOME} ]] ||
      [[ $kind == files && (-z $extensions || " $extensions " == *" ${candidate##*.} "*) ]]; then
      COMPREPLY+=("$candidate")
    fi
  done < <(compgen -f -- "$typed")
  if ((${#COMPREPLY[@]} > named)); then compopt -o filenames; fi
}

complete -F _aicsim aicsim
