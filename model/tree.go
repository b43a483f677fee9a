package model

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"zklocks/internal/protect"
	"zklocks/internal/recipe"
	"zklocks/internal/znode"
	"zklocks/model/internal/ages"
)

// Options say what a Tree covers and how it judges.
type Options struct {
	// Root is the watched path. Paths are relative to Chroot, as a client's are.
	Root   string
	Chroot string
	// MinIdle is how long an empty parent must provably be idle to be an orphan.
	MinIdle time.Duration
	// ReapInterval is the server's znode.container.checkIntervalMs.
	ReapInterval time.Duration
	// Protect lists paths that are never deleted, with all below them.
	Protect Globs
	// AssumeLock matches the parents that the operator says are locks.
	AssumeLock Globs
	// AssumeElection matches those that the operator says are elections. It overrules AssumeLock.
	AssumeElection Globs
	// HasCredentials says that the source logs in.
	HasCredentials bool
	// KeptOnly gives each Member only what recipe.Kept allows of its data, for an output that is stored or sent on.
	KeptOnly bool
	// Records, if set, gives the nodes' types from the start.
	Records znode.Records
	// Releases, if set, gives the lock nodes that zklocks is known to have deleted from a time on.
	Releases func(since time.Time) []znode.Release
	// MaxNodes defaults to ten million.
	MaxNodes int
	// Now defaults to time.Now.
	Now func() time.Time
}

func (o *Options) setup() recipe.Setup {
	setup := recipe.Setup{Chroot: o.Chroot}
	if len(o.AssumeLock) > 0 {
		setup.AssumeLock = o.AssumeLock.match
	}
	if len(o.AssumeElection) > 0 {
		setup.AssumeElection = o.AssumeElection.match
	}
	return setup
}

// Tree is the model of one namespace. It is safe for concurrent use.
type Tree struct {
	options Options
	rules   *protect.Table

	mu         sync.Mutex
	classifier *recipe.Classifier
	// top stands for the root's parent, so that every node has one.
	top     *Node
	nodes   int
	dirty   []*Node
	rows    []Entry
	counts  [stateCount]int
	locks   map[*Node]*Lock
	large   map[*Node]struct{} // parents with a listing worth a look
	shapes  shapeTable
	version uint64 // rises whenever rows or their order may have changed
	status  Status
	scanned bool // the first scan is complete
	// hadLeases: some lock could expire. Few trees have one, and the others need not look.
	hadLeases bool
	ages      *ages.Timeline
	// A parent idle since orphansUpTo or earlier is an orphan. That was last worked out at recounted.
	orphansUpTo znode.Zxid
	recounted   time.Time
	records     znode.Records
	reaper      reaper
	reaped      *reapedShapes
	census      Census
	names       sessionNames
	traffic     *trafficTable
	vacancies   recipe.Vacancies
	// placements counts the times that a row was added to rows, or moved within it.
	placements uint64
	observers  map[*func()]struct{}
}

// New returns an empty tree.
func New(options Options) *Tree {
	options.MaxNodes = cmp.Or(options.MaxNodes, defaultMaxNodes)
	if options.Now == nil {
		options.Now = time.Now
	}
	t := &Tree{
		observers:   map[*func()]struct{}{},
		options:     options,
		records:     options.Records,
		classifier:  recipe.NewClassifier(options.setup()),
		rules:       protect.NewTable(options.Chroot, options.Protect),
		top:         DetachedNode(options.Root).parent,
		locks:       map[*Node]*Lock{},
		names:       sessionNames{},
		large:       map[*Node]struct{}{},
		shapes:      shapeTable{all: map[shapeKey]*Shape{}},
		traffic:     newTrafficTable(),
		ages:        ages.New(options.Now()),
		orphansUpTo: noOrphans,
	}
	t.reaped = t.newReapedShapes()
	dir, _ := znode.Split(options.Root)
	t.top.shape = &Shape{name: strings.TrimSuffix(znode.Shape(dir), "/"), refs: 1}
	t.top.dir.inLockNamespace = recipe.NamedForLocks(znode.ServerPath(options.Chroot, dir))
	t.top.rule = t.rules.Above(options.Root)
	return t
}

// Setup is what a source needs to classify nodes as the tree does.
func (t *Tree) Setup() recipe.Setup { return t.classifier.Setup }

// Options are those that it was made with.
func (t *Tree) Options() Options { return t.options }

// Root is the watched path.
func (t *Tree) Root() string { return t.options.Root }

// OnChange has the tree call changed after each change, until stop is called. It
// does so while it is locked, so changed must not block or call the tree.
func (t *Tree) OnChange(changed func()) (stop func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.observers[&changed] = struct{}{}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.observers, &changed)
	}
}

func (t *Tree) announce() {
	for changed := range t.observers {
		(*changed)()
	}
}

func (t *Tree) root() *Node {
	_, name := znode.Split(t.options.Root)
	return t.top.Child(name)
}

func (t *Tree) find(path string) *Node {
	if !znode.Within(t.options.Root, path) {
		return nil
	}
	n := t.root()
	for name := range strings.SplitSeq(path[len(t.options.Root):], "/") {
		if n != nil && name != "" {
			n = n.Child(name)
		}
	}
	return n
}

// ChildCount is how many children path had when it was last read.
func (t *Tree) ChildCount(path string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := t.find(path); n != nil {
		return max(int(n.stat.NumChildren), n.childCount())
	}
	return 0
}

// Walk visits n and all below it, parents first. A nil node has nothing to visit.
func (n *Node) Walk(visit func(*Node)) {
	if n == nil {
		return
	}
	visit(n)
	for _, c := range n.Children() {
		c.Walk(visit)
	}
}
