#!/bin/bash
# Takes one step a second up to the step given, and goes on from its checkpoint if there is one.
step=0
[[ ! -s checkpoint ]] || step=$(<checkpoint)
echo "from step $step"

# The job gets TERM at its time limit, and then a grace period.
trap 'echo "$step" >checkpoint; exit' TERM
while ((step < $1)); do
    sleep 1 && step=$((step + 1))
done
echo "done at step $step"
rm -f checkpoint
