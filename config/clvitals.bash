# Completion of clvitals for bash. Commands, options, workloads and parameters come from its help.

# The first words of the entries under the headings that match.
_clvitals_listed() {
    local program=$1 heading=$2
    shift 2
    "$program" help "$@" 2>/dev/null |
        awk -v heading="^($heading)" '/^[^ ]/ { on = $0 ~ heading } on && /^  [^ ]/ { print $1 }'
}

_clvitals() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]}
    local command=${COMP_WORDS[1]} kind=-W choices
    case $COMP_CWORD:$command:$before:$word in
    1:*:-*) choices='--help --version' ;;
    1:*) choices=$(_clvitals_listed "$1" Commands) ;;
    *:--config:* | *:--report:*) kind=-A choices=file ;;
    *:--state-dir:*) kind=-A choices=directory ;;
    *:--device:*) choices='default all gpus gpu cpu' ;;
    *:--workload:*) choices=$(_clvitals_listed "$1" Workloads) ;;
    *:*:*:-*) choices=$(_clvitals_listed "$1" Options "$command") ;;
    2:help:*) choices=$(_clvitals_listed "$1" 'Commands|Workloads') ;;
    2:bench:* | 2:baselines:*) choices=$(_clvitals_listed "$1" Workloads) ;;
    *:*:--*:* | *:*:=:*) return ;;
    *:bench:*)
        choices=$(_clvitals_listed "$1" Parameters bench "${COMP_WORDS[2]}" | sed 's/$/=/')
        compopt -o nospace 2>/dev/null
        ;;
    *) choices=$(_clvitals_listed "$1" Options "$command") ;;
    esac
    [[ $kind == -W ]] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "$kind" "$choices" -- "$word")
}
complete -F _clvitals clvitals
