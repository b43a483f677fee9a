package findings

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"zklocks/internal/text"
	"zklocks/model"
)

// ServersDisagree takes the place of its lock's other findings, which rest on what one member says.
const ServersDisagree Kind = "servers-disagree"

// Queues has the lock of each directory that the members of an ensemble are to be asked for. A semaphore has several.
type Queues map[string]string

// mostCompared bounds the directories of one comparison.
const mostCompared = 20

// AddQueues adds those of the locks that have a finding, worst first, for as long as there is room.
func (r *Report) AddQueues(queues Queues, view model.View) {
	for i := 0; i < len(r.Findings) && len(queues) < mostCompared; i++ {
		f := &r.Findings[i]
		if f.Kind == NoLeader {
			queues[f.Path] = f.Path
		}
		for _, lock := range append([]string{f.Path}, f.Cycle...) {
			n := view.Find(lock)
			if n == nil || view.Lock(n) == nil || len(queues) >= mostCompared {
				continue
			}
			for _, parent := range n.QueueParents() {
				queues[parent.Path()] = lock
			}
		}
	}
}

// AddComparison takes what the members said of some queues.
func (r *Report) AddComparison(queues Queues, comparison model.Comparison) {
	if len(comparison.Unanswered) > 0 {
		r.Coverage.Note("members not compared", fmt.Sprintf(
			"Not judged: whether all servers agree on these locks, as %s did not answer.",
			text.Safe(strings.Join(comparison.Unanswered, " and "))))
	}
	if len(comparison.TooLong) > 0 {
		r.Coverage.Note("queue not compared", fmt.Sprintf(
			"Not judged: whether the servers agree on %s, as its queue is too long to compare.",
			text.Safe(comparison.TooLong[0])))
	}
	if len(comparison.Disagreements) == 0 {
		return
	}
	var found []Finding
	incidentOfLock := map[string]string{}
	for _, dir := range slices.Sorted(maps.Keys(comparison.Disagreements)) {
		if lock := queues[dir]; incidentOfLock[lock] == "" {
			f := serversDisagree(lock, comparison.Disagreements[dir])
			found, incidentOfLock[lock] = append(found, f), f.Incident
		}
	}
	r.Findings = inIncidents(append(mergeByShape(found), r.behindDisagreements(incidentOfLock)...))
}

// behindDisagreements gives the findings that still stand. Those that followed from one of the locks now follow from the disagreement.
func (r *Report) behindDisagreements(incidentOfLock map[string]string) (kept []Finding) {
	for _, incident := range r.Incidents() {
		moved := incidentOfLock[incident.Cause().Path]
		for _, f := range incident.Findings {
			isDisputed := incidentOfLock[f.Path] != ""
			if isDisputed && f.Count <= 1 && f.Kind != LostLock {
				continue
			}
			if isDisputed {
				f.Command = "" // no release mends a member
			}
			if moved != "" {
				f.Incident = moved
			}
			kept = append(kept, f)
		}
	}
	return kept
}

func serversDisagree(lock string, d model.Disagreement) Finding {
	on, notOn := strings.Join(d.On, " and "), strings.Join(d.NotOn, " and ")
	// Whatever one member has wrong is one incident.
	odd := on
	if len(d.NotOn) < len(d.On) {
		odd = notOn
	}
	f := Finding{Kind: ServersDisagree, Severity: Critical, Path: lock, Incident: odd}
	f.setHeadline("the servers {disagree|disagreed} on the queue of %s", lock)
	node := path.Base(d.Path)
	if d.Stat.Owner != 0 {
		node += " of session " + d.Stat.Owner.String()
	}
	f.Message = fmt.Sprintf("After a sync, the node %s is on %s, and not on %s. "+
		"Clients of different servers may wait for ever, or hold together.", node, on, notOn)
	f.Advice = "Find the member that differs from the leader. Stop it, move the snapshots and logs out of its version-2 folders, " +
		"and start it again: it copies the leader's data. Do so only while the others have a quorum. Release nothing."
	if len(d.On) != len(d.NotOn) {
		f.Why = "It is probably " + odd + " that is wrong, as the others agree."
	}
	return f
}
