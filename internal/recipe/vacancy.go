package recipe

import (
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"zklocks/internal/znode"
)

// Vacancy is an election that was seen in use and has no candidate now.
type Vacancy struct {
	// Path is the election's, and Node that of the last candidate to go.
	Path, Node string
	Recipe     *Recipe
	// Session, Host and Address are those of that candidate, if they were learned.
	Session       znode.SessionID
	Host, Address string
	// Began is when the source first saw the election, and Vacated when it saw it empty.
	Began, Vacated time.Time
	// Since starts as Vacated, and is later if a term may have gone unseen.
	Since time.Time
	// WatchedFrom and WatchedUntil are the last stretch in which a stream would have seen a candidate. They are zero for a tree.
	WatchedFrom, WatchedUntil time.Time
	// PerRun: new elections of its shape began while earlier ones stayed empty, as with one for each job.
	PerRun bool
	// LastJob is when the latest election like it was seen that was one too many to keep. It is zero if there was none.
	LastJob time.Time
	// MostlyEmpty: each of its last few terms was shorter than the time without a candidate that followed.
	MostlyEmpty bool
}

// VacanciesKept is how long an empty election whose parent has gone is taken to be still wanted.
const VacanciesKept = 24 * time.Hour

const (
	keptElections = 100_000
	// habitAfter is how often something must happen to be taken for ordinary.
	habitAfter = 2
	// KeptPerJob is how many empty elections of one pattern it takes before no new one is noted. They have one for each job.
	KeptPerJob = 100
)

// Vacancies remembers the elections that a source has seen, since an empty one shows
// nothing of itself and the server deletes an empty container. The zero value has seen none.
type Vacancies struct {
	elections *simplelru.LRU[string, *seenElection]
	shapes    map[string]*electionShape
	// patterns has those of the empty elections.
	patterns map[string]*electionPattern
	vacant   int
}

type electionPattern struct {
	vacant int
	// lastJob is when an election was last left out for it.
	lastJob time.Time
}

type seenElection struct {
	shape *electionShape
	began time.Time
	// filled is when it last got a first candidate. vacancy is nil while it has any.
	filled     time.Time
	vacancy    *Vacancy
	shortTerms int
}

type electionShape struct {
	name         string
	patterns     []string
	seen, vacant int
	perRun       bool
}

// Fill notes that the election at path has a candidate.
func (v *Vacancies) Fill(path string, now time.Time) {
	e := v.election(path, now)
	if e == nil || e.vacancy == nil {
		return
	}
	if term := e.vacancy.Since.Sub(e.filled); term < now.Sub(e.vacancy.Since) {
		e.shortTerms++
	} else {
		e.shortTerms = 0
	}
	e.filled = now
	v.endVacancy(e)
}

// Vacate notes that an election has lost its last candidate.
func (v *Vacancies) Vacate(vacancy Vacancy) {
	e := v.election(vacancy.Path, vacancy.Since)
	if e == nil {
		return
	}
	v.endVacancy(e)
	e.vacancy = &vacancy
	v.vacant++
	e.shape.vacant++
	for _, name := range e.shape.patterns {
		if v.patterns[name] == nil {
			v.patterns[name] = new(electionPattern)
		}
		v.patterns[name].vacant++
	}
}

func (v *Vacancies) endVacancy(e *seenElection) {
	if e.vacancy == nil {
		return
	}
	for _, name := range e.shape.patterns {
		if v.patterns[name].vacant--; v.patterns[name].vacant == 0 {
			delete(v.patterns, name)
		}
	}
	v.vacant--
	e.shape.vacant--
	e.vacancy = nil
}

// ElectionPatterns gives the shape of path once for each of its levels, with that level as "*".
func ElectionPatterns(path string) (patterns []string) {
	shape := znode.Shape(path)
	for start := 1; start < len(shape); {
		level, _, _ := strings.Cut(shape[start:], "/")
		if pattern := shape[:start] + "*" + shape[start+len(level):]; !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
		start += len(level) + 1
	}
	return patterns
}

// PassOver takes a sign of an election of a shape, and reports whether it is one of many jobs', of which no more need be heard.
func (v *Vacancies) PassOver(shape string, now time.Time) bool {
	known := v.shapes[shape]
	return (known == nil || known.perRun) && v.isOneTooMany(ElectionPatterns(shape), now)
}

// isOneTooMany reports that some pattern has KeptPerJob, and notes that those are still of today. A pattern
// with more has had an outage of elections that were known.
func (v *Vacancies) isOneTooMany(patterns []string, now time.Time) bool {
	for _, name := range patterns {
		if pattern := v.patterns[name]; pattern != nil && pattern.vacant == KeptPerJob {
			pattern.lastJob = now
			return true
		}
	}
	return false
}

// Forget is for a path that has turned out to be no election.
func (v *Vacancies) Forget(path string) {
	if v.elections != nil {
		v.elections.Remove(path)
	}
}

// List gives the elections that are empty.
func (v *Vacancies) List() (vacancies []Vacancy) {
	if v.vacant == 0 {
		return nil
	}
	for _, e := range v.elections.Values() {
		if e.vacancy != nil {
			vacancy := *e.vacancy
			vacancy.Began, vacancy.Vacated = e.began, vacancy.Since
			vacancy.PerRun, vacancy.MostlyEmpty = e.shape.perRun, e.shortTerms >= habitAfter
			for _, name := range e.shape.patterns {
				if last := v.patterns[name].lastJob; last.After(vacancy.LastJob) {
					vacancy.LastJob = last
				}
			}
			vacancies = append(vacancies, vacancy)
		}
	}
	return vacancies
}

// election finds the one at path, or adds it as one with a candidate. It returns nil if there is no room for it.
func (v *Vacancies) election(path string, now time.Time) *seenElection {
	if v.elections == nil {
		v.elections, _ = simplelru.NewLRU(keptElections, v.removed) // it fails only for a size below 1
		v.shapes, v.patterns = map[string]*electionShape{}, map[string]*electionPattern{}
	}
	if e, seen := v.elections.Get(path); seen {
		return e
	}
	name, patterns := znode.Shape(path), ElectionPatterns(path)
	if v.isOneTooMany(patterns, now) {
		return nil
	}
	shape := v.shapes[name]
	if shape == nil {
		shape = &electionShape{name: name, patterns: patterns}
		v.shapes[name] = shape
	}
	shape.seen++
	shape.perRun = shape.perRun || shape.vacant >= habitAfter
	e := &seenElection{shape: shape, began: now, filled: now}
	v.elections.Add(path, e)
	return e
}

func (v *Vacancies) removed(_ string, e *seenElection) {
	v.endVacancy(e)
	e.shape.seen--
	if e.shape.seen == 0 {
		delete(v.shapes, e.shape.name)
	}
}
