# Bash completion for epicore.
# shellcheck shell=bash disable=SC2154
# _epicore_flags, at the end, gives each command's flags: --SWITCH, or --NAME=dir, =file, =text or =ONE|TWO.

_epicore_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$word")
}

_epicore() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} name command='' flag i words=()
    COMPREPLY=()
    for name in "${!_epicore_flags[@]}"; do
        if [[ "${COMP_WORDS[*]:1:COMP_CWORD-1} " == "$name "* ]]; then
            ((${#name} < ${#command})) || command=$name
        elif ((COMP_CWORD == 1)); then
            [[ " ${words[*]} " == *" ${name%% *} "* ]] || words+=("${name%% *}")
        elif ((COMP_CWORD == 2)) && [[ $name == "$before "* ]]; then
            words+=("${name#* }")
        fi
    done
    if [[ -z $command ]]; then
        ((COMP_CWORD > 1)) || words+=(--help --version)
        _epicore_offer -W "${words[*]}"
        return
    fi

    # Bash splits --name=value into three words.
    if [[ $word == = ]]; then
        word=''
    elif [[ $before == = ]]; then
        before=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    local kind=file
    for flag in ${_epicore_flags[$command]}; do
        words+=("${flag%=*}")
        [[ $flag != "$before="* ]] || kind=${flag#*=}
    done
    for ((i = 1; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} != -- ]] || words=()
    done

    if [[ $word == -* ]]; then
        _epicore_offer -W "${words[*]}"
    elif [[ $kind == *'|'* ]]; then
        _epicore_offer -W "${kind//|/ }"
    elif [[ $kind != text ]]; then
        compopt -o filenames 2>/dev/null
        _epicore_offer -A "${kind/dir/directory}"
    fi
}
complete -F _epicore epicore
