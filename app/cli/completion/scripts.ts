/**
 * Each script asks `range-studio completion suggest`, so none goes stale. The answer's first line
 * says which paths to offer, and each later line is a value, a tab and a description.
 */
const bash = `# bash completion for range-studio
_range_studio() {
  local line paths current=\${COMP_WORDS[COMP_CWORD]} word words=()
  # Bash cuts words at = and :, so join those pieces again.
  local glue=
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD}"; do
    if [[ $word == [=:] || -n $glue ]] && ((\${#words[@]})); then
      words[\${#words[@]} - 1]+=$word
    else
      words+=("$word")
    fi
    if [[ $word == [=:] ]]; then glue=1; else glue=; fi
  done
  COMPREPLY=()
  {
    read -r paths
    while IFS= read -r line; do COMPREPLY+=("\${line%%$'\\t'*}"); done
  } < <("\${COMP_WORDS[0]/#\\~/$HOME}" completion suggest -- "\${words[@]}" 2>/dev/null)
  [[ $paths == files || $paths == folders ]] || return 0
  local kind=-f
  [[ $paths == folders ]] && kind=-d
  compopt -o filenames 2>/dev/null
  while IFS= read -r line; do COMPREPLY+=("$line"); done < <(compgen "$kind" -- "$current")
}
complete -F _range_studio range-studio
`;

const zsh = `#compdef range-studio
_range-studio() {
  local -a lines candidates
  local line
  lines=("\${(@f)$(\${~words[1]} completion suggest -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)}")
  for line in "\${(@)lines[2,-1]}"; do
    candidates+=("\${\${line%%$'\\t'*}//:/\\\\:}:\${line#*$'\\t'}")
  done
  local result=1
  _describe range-studio candidates && result=0
  case $lines[1] in
    files) _files && result=0 ;;
    folders) _files -/ && result=0 ;;
  esac
  return result
}
if [[ $funcstack[1] == _range-studio ]]; then
  _range-studio "$@"
else
  compdef _range-studio range-studio
fi
`;

const fish = `# fish completion for range-studio
function __range_studio_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct | string unescape)
    set -l lines (command $words[1] completion suggest -- $words[2..] "$current" 2>/dev/null)
    string join \\n -- $lines[2..]
    switch "$lines[1]"
        case files
            __fish_complete_path "$current"
        case folders
            __fish_complete_directories "$current" ''
    end
end
complete -c range-studio -f -a '(__range_studio_complete)'
`;

export const completionScripts = {
  bash: { script: bash, usage: 'eval "$(range-studio completion bash)"   # in ~/.bashrc' },
  zsh: {
    script: zsh,
    usage: 'eval "$(range-studio completion zsh)"   # in ~/.zshrc, after compinit',
  },
  fish: {
    script: fish,
    usage: 'range-studio completion fish > ~/.config/fish/completions/range-studio.fish',
  },
};
