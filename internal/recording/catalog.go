package recording

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"zklocks/internal/text"
	"zklocks/internal/when"
	"zklocks/internal/znode"
)

// Reader reads what some sources have of one path. Each call sees what was written by then.
type Reader struct {
	Sources []Source
	// Root is a path on the server, at or below one that was recorded.
	Root string
	// Servers, if any are named, choose among the recordings of several ensembles.
	Servers []string
}

// ErrNoRecording says that the sources have no file at all.
var ErrNoRecording = errors.New("there is no recording")

// ErrOtherPaths says that the sources have only other paths or ensembles.
var ErrOtherPaths = errors.New("the recording does not have")

// endOfTime is after every record, and leaves room to add to.
const endOfTime micros = math.MaxInt64 / 2048

// catalog is the files that have a root, in order of their start.
type catalog struct {
	root  string
	files []*file
	// runs are in order of their start too.
	runs []*run
	// ends has those of the files that were read to their end. It may be nil, and may outlast the catalog.
	ends map[contents]fileEnd
	// checkpoints is nil unless files will be read again and again. It may outlast the catalog.
	checkpoints *checkpointCache
	// problems are about the files that could not be read.
	problems []error
	unpacker unpacker
}

const mostProblemsNamed = 5

func (c *catalog) addProblem(f fmt.Stringer, err error) {
	problem := fmt.Errorf("%s cannot be read: %w", f, err)
	if len(c.problems) < mostProblemsNamed && !slices.ContainsFunc(c.problems, func(p error) bool { return p.Error() == problem.Error() }) {
		c.problems = append(c.problems, problem)
	}
}

func (c *catalog) notices() (notices []string) {
	for _, problem := range c.problems {
		notices = append(notices, problem.Error())
	}
	return notices
}

// explain adds the files that could not be read to an error, as they may be its cause.
func (c *catalog) explain(err error) error {
	if len(c.problems) == 0 {
		return err
	}
	return fmt.Errorf("%w; %s", err, strings.Join(c.notices(), "; "))
}

func (r Reader) list() (*catalog, error) {
	c := &catalog{root: r.Root, ends: map[contents]fileEnd{}}
	bySubject, err := r.listSources(c)
	if err != nil {
		return nil, err
	}
	var roots, ensemble []string
	for _, subject := range slices.Sorted(maps.Keys(bySubject)) {
		h, found := c.firstHeader(bySubject[subject])
		if !found {
			continue
		}
		roots = append(roots, text.Safe(h.Root+" on "+strings.Join(h.Servers, ",")))
		if !znode.Within(h.Root, r.Root) || len(r.Servers) > 0 && !shareOne(h.Servers, r.Servers) {
			continue
		}
		if len(r.Servers) == 0 && ensemble != nil && !shareOne(h.Servers, ensemble) {
			return nil, fmt.Errorf("%s has recordings of %s on both %s and %s; choose one with --server",
				r.Sources[0], r.Root, text.Safe(strings.Join(ensemble, ",")), text.Safe(strings.Join(h.Servers, ",")))
		}
		ensemble = h.Servers
		c.files = append(c.files, bySubject[subject]...)
	}
	switch {
	case len(c.files) > 0:
		c.link()
		return c, nil
	case len(roots) > 0:
		slices.Sort(roots)
		return nil, c.explain(fmt.Errorf("%w %s; it has %s, and what is below", ErrOtherPaths,
			strings.TrimSuffix(r.Root+" on "+strings.Join(r.Servers, ","), " on "), strings.Join(slices.Compact(roots), " and ")))
	case len(c.problems) > 0:
		return nil, c.problems[0]
	}
	return nil, fmt.Errorf("%w in %s", ErrNoRecording, r.Sources[0])
}

func (r Reader) listSources(c *catalog) (map[string][]*file, error) {
	var copies []storedFile
	for _, source := range r.Sources {
		names, err := source.list()
		if err != nil && len(r.Sources) == 1 {
			return nil, err
		} else if err != nil {
			c.addProblem(storedFile{source: source}, err)
		}
		for _, name := range names {
			copies = append(copies, storedFile{source, name})
		}
	}
	bySubject := map[string][]*file{}
	for _, f := range gather(copies, c.addProblem) {
		bySubject[f.subject] = append(bySubject[f.subject], f)
	}
	return bySubject, nil
}

// firstHeader reads as few of a subject's files as tell its root and its ensemble.
func (c *catalog) firstHeader(files []*file) (h header, found bool) {
	for _, f := range files {
		h, err := f.header()
		if err == nil && subjectOf(h.Servers, h.Root) != f.subject {
			err = errRenamed
		}
		if err == nil {
			return h, true
		}
		c.addProblem(f, err)
	}
	return h, false
}

var errRenamed = errors.New("it has the name of another file of a recording; give it any other name that ends in " + extension)

// notCovered words a time that no file has.
func (c *catalog) notCovered(what string, at micros) error {
	before, after := c.lastBefore(at), c.firstAfter(at)
	switch {
	case before.time == 0 && after == nil:
		return c.explain(errors.New("the recording has no moment that can be read"))
	case before.time == 0:
		return c.explain(fmt.Errorf("%s is before the recording, which begins at %s", what, when.Format(after.now.ceil().time())))
	case after == nil:
		return c.explain(fmt.Errorf("%s is after the recording, which ends at %s", what, when.Format(before.time.time())))
	}
	return c.explain(fmt.Errorf("%s is in a gap of the recording, from %s to %s: %s", what,
		when.Format(before.time.time()), when.Format(after.now.ceil().time()), text.Safe(before.reason)))
}
