# shellcheck shell=bash
# Completes collidectl's commands and options. The words come from the program itself.

_collidectl() {
    local program=${COMP_WORDS[0]} current=${COMP_WORDS[COMP_CWORD]}
    local previous=${COMP_WORDS[COMP_CWORD - 1]} listing word value command='' words=()
    listing=$'\n'$("$program" help --words 2>/dev/null)$'\n'
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ $listing == *$'\n'"$word"$'\n'* ]]; then
            command=$word
            break
        fi
    done
    if [[ -n $command && $command != help ]]; then
        listing=$("$program" help --words "$command" 2>/dev/null)
    fi

    COMPREPLY=()
    while read -r word value; do
        if [[ $word == "$previous" && -n $value ]]; then
            case $value in
            FILE | DIR) compopt -o default 2>/dev/null ;;
            MOMENT) mapfile -t COMPREPLY < <(compgen -W 'first last' -- "$current") ;;
            esac
            return 0
        fi
        [[ $word == -* && $current != -* ]] || words+=("$word")
    done <<<"$listing"
    mapfile -t COMPREPLY < <(compgen -W "${words[*]}" -- "$current")
    [[ -z $command ]] || compopt -o default 2>/dev/null
    return 0
}

complete -F _collidectl collidectl
