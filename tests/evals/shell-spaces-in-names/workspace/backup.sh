#!/bin/sh
# usage: backup.sh FROM TO
set -e
. "$(dirname "$0")/names.sh"
mkdir -p $2
for file in $(ls $1); do
    cp $1/$file $2/$(backup_name $file)
done
