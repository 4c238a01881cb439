#!/bin/sh
# Scans in a Slurm job array, one partition for each task, and merges them in a last job.
#
#   slurm.sh PARTS FOLDER [ARGUMENTS OF SCAN...]
#
# Run it in the project. The project and FOLDER must be on a file system that all nodes share.
# The report ends up in FOLDER/report.txt. To resume, give the same command again.
# CPUS sets the cores of each task; sbatch takes other settings from its SBATCH_* variables.
set -eu

case ${1:-} in
--task)
    parts=$2 folder=$3
    shift 3
    status=0
    cargo ucsan scan --partition "hash:$SLURM_ARRAY_TASK_ID/$parts" \
        --out "$folder/part$SLURM_ARRAY_TASK_ID" -j "${SLURM_CPUS_PER_TASK:-1}" "$@" || status=$?
    # Findings are for the last job to report.
    [ "$status" -le 1 ] || exit "$status"
    ;;
--merge)
    parts=$2 folder=$3
    set --
    for index in $(seq "$parts"); do
        set -- "$@" "$folder/part$index"
    done
    cargo ucsan merge --out "$folder/merged" "$@" >"$folder/report.txt"
    ;;
*)
    [ $# -ge 2 ] || {
        echo "usage: $0 PARTS FOLDER [ARGUMENTS OF SCAN...]" >&2
        exit 2
    }
    mkdir -p "$2"
    parts=$1 folder=$(realpath "$2")
    shift 2
    array=$(sbatch --parsable --job-name ucsan-scan --array "1-$parts" --cpus-per-task "${CPUS:-1}" \
        --output "$folder/part%a.log" "$0" --task "$parts" "$folder" "$@")
    # After a task that failed, merge names the part that is missing.
    sbatch --job-name ucsan-merge --dependency "afterany:${array%%;*}" \
        --output "$folder/merge.log" "$0" --merge "$parts" "$folder"
    ;;
esac
