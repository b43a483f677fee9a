package findings

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"zklocks/internal/planner"
	"zklocks/internal/profile"
	"zklocks/internal/recipe"
	"zklocks/internal/text"
	"zklocks/internal/znode"
	"zklocks/model"
)

// Options tune the checks.
type Options struct {
	LongHeld time.Duration
	Ignore   model.Globs
	// Command spells a zklocks command with the operator's own flags, such as those
	// that reach this ensemble. Without it, commands have no such flags.
	Command func(words ...string) string
}

// Evidence is what is known beside the tree. The zero value knows nothing.
type Evidence struct {
	// Holds is what was watched, logged or recorded of holds. Without it no usual hold is known.
	Holds profile.Holds
	// ByShape is the profile of the last minutes, or nil.
	ByShape *profile.Report
	// Slowdowns are the shapes with far more waiting than usual, oldest first.
	Slowdowns []profile.Slowdown
	// ShortPast says that too few minutes of events are known for that.
	ShortPast bool
	// Limits say where the evidence falls short.
	Limits []model.Limit

	// only, unless it is nil, has the locks whose holds are judged.
	only map[string]bool
}

// DefaultLongHeld is how long a lock may be held before it is a finding.
const DefaultLongHeld = 10 * time.Minute

func (o *Options) command(words ...string) string {
	if o.Command == nil {
		return "zklocks " + text.Command(words...)
	}
	return o.Command(words...)
}

// Report is the result of one examination.
type Report struct {
	// Findings are in the order of their incidents, so the first is among the most severe.
	Findings []Finding
	Coverage Coverage
	// Due is when the passing of time alone may next change the findings, or zero. It leaves out young holds and empty parents.
	Due time.Time
	// Contended is what ContendedShapes gives for the evidence.
	Contended []string
}

// reportWith runs the checks whose time does not grow with the number of rows, and adds the results of those whose time does.
func (x *examination) reportWith(rows rowResults) Report {
	rows.coverage.Limits = slices.Concat(rows.coverage.Limits, x.evidence.Limits)
	rows.coverage.ShortPast = x.evidence.ShortPast
	x.noteUnwatchedHolds(&rows.coverage)
	x.noteUnjudgedEnds(&rows.coverage)
	leaderless, perJob := x.leaderlessElections(rows.drainedElections, &rows.coverage)
	found := mergeByShape(slices.Concat(x.longHolds(), x.singleEphemeralNodes(), x.examineLocks(), x.lostLocks(),
		x.flappingElections(), x.loneLeaders(&rows.coverage), leaderless, rows.faults))
	found = slices.Concat(found, perJob, rows.leaks, x.deadlocks())
	found = append(found, x.slowdowns(found)...)
	found = append(found, x.contention(found, &rows.coverage)...)
	report := Report{Findings: inIncidents(found), Coverage: rows.coverage}
	if byShape := x.evidence.ByShape; byShape != nil {
		report.Contended = ContendedShapes(*byShape)
	}
	if x.noteLimitsOfHolds(); x.untilDue > 0 {
		report.Due = x.view.Now().Add(x.untilDue)
	}
	return report
}

// examination is one run of the checks.
type examination struct {
	view     model.View
	options  Options
	evidence Evidence
	holdGraph
	// untilDue is the time to the nearest limit that was not reached, or zero.
	untilDue time.Duration
}

func newExamination(view model.View, options Options, evidence Evidence) *examination {
	x := &examination{view: view, options: options, evidence: evidence}
	x.findHolds()
	return x
}

func (x *examination) ignored(n *model.Node) bool {
	return len(x.options.Ignore) > 0 && x.options.Ignore.Cover(n.Path())
}

// lockCheck examines the queue of one lock, and gives nil if it is sound. Its caller fills in the finding's path.
type lockCheck func(x *examination, parent *model.Node, lock *model.Lock) *Finding

func lockChecks() []lockCheck {
	return []lockCheck{strandedNode, selfWait, pileUp, mixedClients, foreignChild, leaderMismatch, duplicateCandidate, silentHolder}
}

func (x *examination) examineLocks() []Finding {
	var found []Finding
	checks := lockChecks()
	for parent, lock := range x.view.Locks() {
		for _, check := range checks {
			f := check(x, parent, lock)
			if f == nil || x.ignored(parent) {
				continue
			}
			f.Path = parent.Path()
			if h := x.holdAt[parent]; h != nil {
				h.joinIncident(f)
			}
			found = append(found, *f)
		}
	}
	return found
}

// rowResults are what one pass over all rows gives. There may be millions.
type rowResults struct {
	faults, leaks    []Finding
	drainedElections []*model.Node
	coverage         Coverage
}

func (x *examination) examineRows() rowResults {
	results := rowResults{faults: x.oversizedParents()}
	orphans := newOrphanGroups()
	counter := newCoverageCounter(x.view)
	rows := x.view.Entries()
	for i := range rows {
		row := &rows[i]
		if x.ignored(row.Node()) {
			counter.add(Ignored, row)
			continue
		}
		if isDrainedElection(row) {
			results.drainedElections = append(results.drainedElections, row.Node())
		}
		if next, wrapped := sequenceCounter(row); next >= recipe.NearSequenceLimit || wrapped {
			results.faults = append(results.faults, sequenceLimit(row.Node(), next, wrapped))
		}
		if row.BaseState() == model.Unreadable {
			results.faults = append(results.faults, x.unreadable(row.Node()))
		}
		if isLoneForeignChild(row.Node()) {
			results.faults = append(results.faults, x.loneForeignChild(row.Node()))
		}
		if x.isSingleNodeLock(row.Node()) {
			results.faults = append(results.faults, x.singleNodeLock(row.Node()))
			counter.coverage.Locks++
			continue
		}
		evidence := x.leakEvidence(row)
		if evidence != planner.NoEvidence {
			orphans.add(x.view, row, evidence)
		}
		counter.count(row, evidence != planner.NoEvidence)
	}
	// A root without children is no row.
	if root := x.view.Root(); root != nil && x.view.Entry(root) == nil && x.isSingleNodeLock(root) && !x.ignored(root) {
		results.faults = append(results.faults, x.singleNodeLock(root))
		counter.coverage.Locks++
	}
	results.leaks = x.leaks(orphans)
	results.coverage = counter.finish()
	return results
}

// mergeByShape keeps the worst finding of each kind and shape, and counts the rest. Victims are counted apart from culprits.
func mergeByShape(found []Finding) []Finding {
	slices.SortFunc(found, worstFirst)
	var merged []Finding
	index := map[ID]int{}
	// Where two roots become one finding, their victims become one incident.
	joined := map[string]string{}
	for _, f := range found {
		f.Shape, f.Example = znode.Shape(f.Path), f.Path
		k := f.ID()
		if _, seen := index[k]; !seen {
			index[k] = len(merged)
			merged = append(merged, f)
		}
		kept := &merged[index[k]]
		kept.Count++
		if f.Kind == LongHeld && !f.IsVictim() {
			joined[f.Incident] = cmp.Or(joined[f.Incident], kept.Incident)
		}
	}
	for i := range merged {
		merged[i].Incident = cmp.Or(joined[merged[i].Incident], merged[i].Incident)
		if f := &merged[i]; f.Count > 1 {
			f.Message += fmt.Sprintf(" In all, %s paths of the shape %s have this finding.", f.wordCount(), f.Shape)
		}
	}
	return merged
}

// wordCount allows for the elections of jobs that were too many to keep. Some that were kept may have gone since.
func (f *Finding) wordCount() string {
	if f.Kind == NoLeader && f.Severity == Info && f.Count > recipe.KeptPerJob/2 {
		return "at least " + text.Number(f.Count)
	}
	return text.Number(f.Count)
}
