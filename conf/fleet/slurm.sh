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
# Time to drain before the limit: more than drain_seconds.
#SBATCH --signal=TERM@90
#SBATCH --no-kill
set -eu

# One machine's failure leaves the others working.
exec srun --cpu-bind=none --kill-on-bad-exit=0 --wait=0 --no-kill --label \
	sudo -n /usr/bin/proctor work --config /etc/proctor/node.conf
