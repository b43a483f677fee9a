package findings

import (
	"fmt"
	"slices"
	"time"

	"zklocks/internal/planner"
	"zklocks/internal/profile"
	"zklocks/internal/recipe"
	"zklocks/internal/text"
	"zklocks/model"
)

// Coverage says what the checks could judge, and what they could not.
type Coverage struct {
	Root    string
	Exists  bool
	Nodes   int
	MinIdle time.Duration
	// Locks counts the locks and elections that were judged, and Orphans the empty parents that were.
	Locks, Orphans int
	// Skipped counts the other rows, and the locks that were judged only in part.
	Skipped [skipReasons]SkippedRows
	// DoubtfulFiles: the tree is from data files with a gap, so no holder is known.
	DoubtfulFiles bool
	// NoPast says that only one moment was seen, and ShortPast that too little was to show a slowdown.
	NoPast, ShortPast bool
	// Limits say what was not judged about any row.
	Limits []model.Limit
	// UnjudgedEnd says why the end of some long hold cannot be told from an expiry, and what would tell. It is "" if all can.
	UnjudgedEnd string
	// unjudgedHold is the length of the hold that it names, which is the longest. It is zero if that one still lasts.
	unjudgedHold time.Duration
}

// SkippedRows counts rows of one kind, and names the first.
type SkippedRows struct {
	Count   int
	Example string
}

// SkipReason is why rows were not judged.
type SkipReason uint8

// The reasons, in the order in which they are told. wordSkipped explains each.
const (
	NoHolder SkipReason = iota
	Unreadable
	Unread
	WithData
	TooYoung
	Unrecognised
	Undated
	NotLocks
	NeverUsed
	Protected
	Ignored
	Untimed
	InferredRoles
	skipReasons
)

func (c *Coverage) wordSkipped(kind SkipReason) string {
	rows := c.Skipped[kind]
	example := text.Safe(rows.Example)
	if rows.Count > 1 {
		example = "such as " + example
	}
	wording := [skipReasons]struct{ noun, format string }{
		NoHolder:   {"parent", "Not judged: %s whose nodes name no holder (%s). zklocks list shows the oldest node. If this is a lock, give --assume-lock."},
		Unreadable: {"node", "Not judged: %s hidden by an ACL (%s)."},
		Unread:     {"parent", "Not judged: %s whose children were not all read (%s)."},
		WithData:   {"persistent node", "Not judged: %s with data (%s). If one is a lock or a claim on one, give --assume-lock."},
		TooYoung: {"empty parent", "Not judged for a leak: %s not provably idle for " + text.Duration(c.MinIdle) +
			" (%s). Look again later, or give a shorter --min-idle."},
		Unrecognised:  {"empty parent", "Not judged: %s with no sign of a lock (%s). If a lock uses it, give --assume-lock."},
		Undated:       {"empty parent", "Not judged: %s that ClickHouse Keeper cannot date (%s)."},
		NotLocks:      {"parent", "Not judged: %s of queue items, members or counters (%s)."},
		NeverUsed:     {"node", "Not judged: %s that never had a child (%s). If one is a lock or a claim on one, give --assume-lock."},
		Protected:     {"node", "Not judged: %s protected from a sweep (%s). list --json says why."},
		Ignored:       {"path", "Not judged: %s left out by --ignore (%s)."},
		Untimed:       {"lock", "Not judged for a long hold: %s named like a leader election (%s). If it is an ordinary lock, give --assume-lock."},
		InferredRoles: {"lock", "Not judged for deadlock: %s with roles that are inferred or unknown (%s)."},
	}[kind]
	return fmt.Sprintf(wording.format, text.Count(rows.Count, wording.noun), example)
}

// matters reports skipped rows that rule out an all-clear. Beside locks that were judged, some
// are normal: every healthy namespace has a few parents that were released a moment ago.
func (c *Coverage) matters(kind SkipReason) bool {
	count := c.Skipped[kind].Count
	switch {
	case kind == NoHolder && c.DoubtfulFiles: // Limits has the real reason
		return false
	case count == 0 || c.Locks == 0:
		return count > 0
	case kind == TooYoung:
		return count >= model.FamilySize
	}
	return kind != NeverUsed && kind != Protected
}

// NotJudged has a sentence for each thing that was not judged.
func (c *Coverage) NotJudged() []string {
	var lines []string
	for kind := range skipReasons {
		if c.matters(kind) {
			lines = append(lines, c.wordSkipped(kind))
		}
	}
	if c.UnjudgedEnd != "" {
		lines = append(lines, c.UnjudgedEnd)
	}
	for _, limit := range c.Limits {
		lines = append(lines, limit.Text)
	}
	return lines
}

// Note adds a limit, in place of any other of its kind.
func (c *Coverage) Note(kind, sentence string) {
	limit := model.Limit{Kind: kind, Text: sentence}
	if i := slices.IndexFunc(c.Limits, func(known model.Limit) bool { return known.Kind == kind }); i >= 0 {
		c.Limits[i] = limit
	} else {
		c.Limits = append(c.Limits, limit)
	}
}

// Widen makes c stand for one more moment. It keeps the highest of each count, and the latest limit of each kind.
func (c *Coverage) Widen(moment *Coverage) {
	c.Root, c.MinIdle = moment.Root, moment.MinIdle
	c.Exists = c.Exists || moment.Exists
	c.DoubtfulFiles = c.DoubtfulFiles || moment.DoubtfulFiles
	c.Nodes = max(c.Nodes, moment.Nodes)
	c.Locks = max(c.Locks, moment.Locks)
	c.Orphans = max(c.Orphans, moment.Orphans)
	if moment.UnjudgedEnd != "" && moment.unjudgedHold >= c.unjudgedHold {
		c.UnjudgedEnd, c.unjudgedHold = moment.UnjudgedEnd, moment.unjudgedHold
	}
	for kind, rows := range moment.Skipped {
		if rows.Count > c.Skipped[kind].Count {
			c.Skipped[kind] = rows
		}
	}
	for _, limit := range moment.Limits {
		c.Note(limit.Kind, limit.Text)
	}
}

// HasUnjudgedEnd reports that a long hold has ended, and nothing tells how.
func (c *Coverage) HasUnjudgedEnd() bool { return c.unjudgedHold > 0 }

// Complete reports that some lock was judged, and that nothing which matters was left out.
func (c *Coverage) Complete() bool { return c.Locks > 0 && len(c.NotJudged()) == 0 }

// Qualify adds to an all-clear what it cannot rule out.
func (c *Coverage) Qualify(allClear string) string {
	if !c.ShortPast {
		return allClear
	}
	return fmt.Sprintf("%s A slowdown would not show, as that takes %s of events.", allClear, text.Duration(profile.LeastForSlowdown))
}

// Conclusion says what was judged, and then, a sentence each, what was not. It is
// an all-clear only if there are no findings and the coverage is complete.
func (r *Report) Conclusion() []string {
	c := &r.Coverage
	root, judged := text.Safe(c.Root), text.Count(c.Locks, "lock")
	if c.Orphans > 0 {
		judged += " and " + text.Count(c.Orphans, "orphan")
	}
	var headline string
	switch {
	case !c.Exists && len(r.Findings) > 0:
		headline = root + " no longer exists."
	case !c.Exists:
		headline = root + " does not exist, so nothing was judged."
	case c.Locks == 0:
		headline = fmt.Sprintf("Judged %s among the %s under %s. A lock shows only while it is held; zklocks profile also sees short holds.",
			judged, text.Count(c.Nodes, "node"), root)
	case len(r.Findings) > 0:
		headline = fmt.Sprintf("Judged %s under %s.", judged, root)
	case c.Complete():
		headline = fmt.Sprintf("Nothing is wrong with the %s under %s.", judged, root)
		if c.NoPast {
			return []string{headline, "That is of this moment only. Slowdowns, lost locks and most sick elections take a monitor's recording, or --data-dir."}
		}
		headline = c.Qualify(headline)
	default:
		headline = fmt.Sprintf("Judged %s under %s, with no findings.", judged, root)
	}
	return append([]string{headline}, c.NotJudged()...)
}

// coverageCounter puts each row in its place in a Coverage.
type coverageCounter struct {
	view     model.View
	coverage Coverage
	examples [skipReasons]*model.Node
}

func newCoverageCounter(view model.View) *coverageCounter {
	c := Coverage{Root: view.Options().Root, Exists: view.Root() != nil, Nodes: view.NodeCount(), MinIdle: view.Options().MinIdle}
	if phase := view.Status().Phase; phase != model.Live && phase != model.Offline {
		c.Note("not live", "Not judged: the present state, as what was read is not live.")
	}
	c.Limits = append(c.Limits, view.Status().Unrecorded...)
	c.DoubtfulFiles = view.FromDoubtfulFiles() && !view.Status().Recorded
	if c.DoubtfulFiles {
		c.Note("doubtful files", "Not judged: who holds any lock, as the data files have a gap that no snapshot makes up for.")
	}
	return &coverageCounter{view: view, coverage: c}
}

func (c *coverageCounter) add(kind SkipReason, row *model.Entry) {
	c.coverage.Skipped[kind].Count++
	if c.examples[kind] == nil || model.ComparePaths(row.Node(), c.examples[kind]) < 0 {
		c.examples[kind] = row.Node()
	}
}

func (c *coverageCounter) finish() Coverage {
	for kind, example := range c.examples {
		if example != nil {
			c.coverage.Skipped[kind].Example = example.Path()
		}
	}
	return c.coverage
}

// count takes a row that is not ignored. mayBeLeaked says that it was considered for a leak.
func (c *coverageCounter) count(row *model.Entry, mayBeLeaked bool) {
	n := row.Node()
	switch state := c.view.State(row); {
	case mayBeLeaked:
		c.coverage.Orphans++
	case state == model.Unreadable:
		c.add(Unreadable, row)
	case row.Lock() != nil:
		c.countLock(row)
	case state == model.Occupied:
		c.add(Unread, row)
	case c.view.Status().Keeper:
		c.add(Undated, row)
	case state == model.Empty:
		c.add(TooYoung, row)
	case state == model.Unused:
		c.add(NeverUsed, row)
	case state == model.Orphan && planner.EvidenceFor(c.view, n) == planner.NoEvidence:
		c.add(Unrecognised, row)
	case state == model.Orphan:
		c.coverage.Orphans++
	case n.IsMember() || n.MemberCount() > 0 || len(n.Parts()) > 0:
		c.coverage.Locks++ // a lease that has run out, or a semaphore's pool: a known lock, which is free
	case n.HasData():
		c.add(WithData, row)
	default:
		c.add(Protected, row)
	}
}

func (c *coverageCounter) countLock(row *model.Entry) {
	lock := row.Lock()
	r := lock.Recipe()
	switch {
	case r.LookAlike && !r.CommonName:
		c.add(NotLocks, row)
		return
	case lock.Holders()+lock.Waiters() == 0:
		c.add(NoHolder, row)
		return
	case r.ByPath:
		c.add(Untimed, row)
	case !r.Election && first(lock, func(c *model.Contender) bool { return c.Inferred || c.Role == recipe.RoleUnknown }) != nil:
		c.add(InferredRoles, row)
	}
	c.coverage.Locks++
}
