#!/bin/sh
# Lends an allocation's machines to a fleet: sbatch --nodes=16 --time=8:00:00 conf/fleet/slurm.sh
#
# Each machine needs Proctor and its languages, and /etc/proctor/node.conf with nats_url and nats_credentials. Sandboxes
# need root, so the administrator must allow exactly this command; with free arguments it would allow anything:
#
#   %trainers ALL = (root) NOPASSWD: /usr/bin/proctor work --config /etc/proctor/node.conf
#
#SBATCH --job-name=proctor-nodes
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --ntasks-per-node=1
#SBATCH --no-kill
set -eu

# Slurm's own --signal would reach every process, the programs that are being judged among them. So each node is told
# alone, with more than drain_seconds to spare. Without a time limit there is no end, and 0 says so.
seconds=0
if end=$(date -d "$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %e)" +%s 2>/dev/null) &&
	[ "$(squeue --noheader --jobs "$SLURM_JOB_ID" --format %l)" != UNLIMITED ]; then
	seconds=$((end - $(date +%s) - 90))
	[ "$seconds" -gt 0 ] || { echo "Ask for at least two minutes." >&2 && exit 1; }
fi

# One machine's failure leaves the others working.
exec srun --kill-on-bad-exit=0 --wait=0 --no-kill --label timeout --foreground --preserve-status "$seconds" \
	sudo -n /usr/bin/proctor work --config /etc/proctor/node.conf
