package model

import "time"

// shapeTypes is what the nodes of one shape have shown about types. Names without
// digits are each a shape, and nearly all show nothing, so it is only a pointer.
type shapeTypes struct{ evidence *shapeEvidence }

type shapeEvidence struct {
	// For a shape of parents: reapings is nil until one was seen to go, and mixedClients
	// says that one had the lock node of a client that may make containers.
	reapings     *reapings
	mixedClients bool

	// For a shape of directories: how many children they had lost by the first scan, and
	// whether someone other than the reaper deletes there.
	lostChildren int64
	backlog      backlogClass
	cleanups     cleanups
}

func (s *shapeTypes) edit() *shapeEvidence {
	if s.evidence == nil {
		s.evidence = new(shapeEvidence)
	}
	return s.evidence
}

func (s shapeTypes) backlogClass() backlogClass {
	if s.evidence == nil {
		return 0
	}
	return s.evidence.backlog
}

func (s shapeTypes) reapings() *reapings {
	if s.evidence == nil {
		return nil
	}
	return s.evidence.reapings
}

func (s shapeTypes) cleanedSince(at time.Time) bool {
	return s.evidence != nil && !s.evidence.cleanups.latest().Before(at)
}
