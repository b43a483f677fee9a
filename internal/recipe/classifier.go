package recipe

import (
	"math"
	"slices"
	"strings"

	"zklocks/internal/znode"
)

// Classifier says whose a node is, for every source. It remembers its answers for names
// of one shape, which makes it quick enough for a transaction log. It is for one goroutine.
type Classifier struct {
	Setup
	*Table
	// unnumbered are the locks whose nodes have no sequence number and live for one attempt.
	unnumbered []*Recipe
	// claims is a plain map, which looks up a []byte key without copying it. An LRU would allocate for each node.
	claims map[string]Claim
	owners map[ownerKey]Owner

	key []byte
	// lastShape is that of lastDir.
	lastDir, lastShape string
	// asked saves an allocation for each node.
	asked node
}

// Directory is what a source knows of a node's parent. A source that knows nothing passes nil.
type Directory interface {
	// Has reports a child of that name.
	Has(name string) bool
	// IsPool reports a parent whose children may be a semaphore's leases. See PoolShownBy.
	IsPool() bool
	// Creates counts the children that were ever made in it, or is 0 if that is not known.
	Creates() int64
}

// shapedDirectory is a Directory of a source that has its shape at hand.
type shapedDirectory interface{ Shape() string }

type ownerKey struct {
	recipe *Recipe
	data   string
	kept   bool
}

const (
	keptClaims, keptOwners = 1 << 14, 1 << 12
	// hex32 is the length of a kazoo lease's name, which is random and so may end like a sequence number.
	hex32 = 32
)

// NewClassifier knows every client.
func NewClassifier(setup Setup) *Classifier {
	c := &Classifier{Setup: setup, Table: Clients(), claims: map[string]Claim{}, owners: map[ownerKey]Owner{}}
	for _, r := range c.known {
		if !r.sequential && r.IsLock() && !r.HeldByData() {
			c.unnumbered = append(c.unnumbered, r)
		}
	}
	return c
}

// Node classifies a node that was read.
func (c *Classifier) Node(dir, name, data string, stat *znode.Stat, in Directory) Claim {
	if stat.Used() {
		return Claim{} // a lock node never has children
	}
	n := c.describe(dir, name, in)
	n.Data, n.Owner = data, stat.Owner
	return c.classify(n)
}

// Name classifies a node that could not be read, as under an ACL.
func (c *Classifier) Name(dir, name string, in Directory) Claim {
	n := c.describe(dir, name, in)
	n.NameOnly = true
	return c.classify(n)
}

// Event classifies the node of an event.
func (c *Classifier) Event(e *znode.Event, in Directory) Claim {
	n := c.describeEvent(e, in)
	// A persistent lock node nearly always has data or a number. Testing that first spares a leak the patterns.
	if e.HadChildren || n.Data == "" && !c.mayQueue(n) {
		return Claim{}
	}
	return c.classify(n)
}

// Attempt is like Event, but quicker, as it skips the nodes that outlive an attempt at a lock.
func (c *Classifier) Attempt(e *znode.Event, in Directory) Claim {
	n := c.describeEvent(e, in)
	if e.HadChildren || !c.mayQueue(n) {
		return Claim{}
	}
	claim := c.classify(n)
	switch r := claim.Recipe; {
	case r == nil, r.HeldByData():
		return Claim{}
	case r.Generic && r.Solo && !e.Known:
		return Claim{} // more likely the parent of an election than a leader's node
	}
	return claim
}

// MayLock says from a path alone whether a node may be an attempt at a lock, and so is worth a read.
func (c *Classifier) MayLock(path string) bool {
	dir, name := znode.Split(path)
	n := c.describe(dir, name, nil)
	n.Owner = znode.UnreadSession // every name that is a lock's when persistent is one when ephemeral
	if !hasSequence(name) {
		return c.mayQueue(n)
	}
	return c.classify(n).IsLock() || len(name) == hex32 && c.mayBeUnnumbered(n)
}

// NamedAsLock is stricter than MayLock: the name is a known client's, or the operator takes the parent for a lock.
func (c *Classifier) NamedAsLock(path string) bool {
	dir, name := znode.Split(path)
	n := c.describe(dir, name, nil)
	n.NameOnly = !n.Parent.Assumed
	return (n.Parent.Assumed || hasSequence(name)) && c.classify(n).IsLock()
}

// describe starts a node with what its path and the Setup tell. It is valid until the next call.
func (c *Classifier) describe(dir, name string, in Directory) *node {
	n := &c.asked
	*n = node{Name: name, Parent: parent{dir: dir, known: in}}
	if c.HasAssumptions() {
		path := znode.Join(dir, name)
		n.Assumed, n.AssumedElection = c.Assumes(path), c.AssumesElection(path)
		n.Parent.Assumed, n.Parent.AssumedElection = c.Assumes(dir), c.AssumesElection(dir)
	}
	return n
}

func (c *Classifier) describeEvent(e *znode.Event, in Directory) *node {
	dir, name := znode.Split(e.Path)
	n := c.describe(dir, name, in)
	n.Data, n.Owner = e.Data, e.Owner
	switch {
	case e.Known:
	case n.Assumed && n.Parent.Assumed:
		n.Owner = 0 // more likely a parent below a parent
	default:
		n.Owner = znode.UnreadSession // a node that went before it was read is taken for ephemeral
	}
	return n
}

// mayQueue is a quick test for a node that lives for a single attempt at a lock.
func (c *Classifier) mayQueue(n *node) bool {
	return hasSequence(n.Name) || n.Parent.Assumed || n.AssumedElection || c.mayBeUnnumbered(n)
}

func (c *Classifier) mayBeUnnumbered(n *node) bool {
	if persistent(n) && len(n.Name) != hex32 {
		return false
	}
	if ephemeral(n) && namesLeader(n.Name) {
		return true
	}
	return slices.ContainsFunc(c.unnumbered, func(r *Recipe) bool {
		if r.name == anyName {
			return n.Parent.isClientRoot()
		}
		return r.pattern.MatchString(n.Name)
	})
}

// classify asks the table, unless it has answered for a node of the same shape.
func (c *Classifier) classify(n *node) Claim {
	seq, sequential := SequenceOf(n.Name)
	dataDecides := !sequential || persistent(n) && n.Data != ""
	digitsDecide := seq > math.MaxInt32 || len(n.Name) == hex32 || n.Parent.creates() != 0
	if dataDecides || digitsDecide || n.NameOnly || n.Assumed || n.Parent.Assumed {
		return c.askTable(n)
	}
	c.key = append(c.key[:0], c.shapeOf(&n.Parent)...)
	c.key = append(c.key, 0, byte(len(n.Name)), byte(min(seq/1e9, 1)), byte(min(n.Owner, 1)))
	c.key = znode.AppendShape(c.key, n.Name[:len(n.Name)-seqDigits])
	claim, known := c.claims[string(c.key)]
	if !known {
		if len(c.claims) == keptClaims {
			clear(c.claims)
		}
		claim = c.askTable(n)
		c.claims[string(c.key)] = claim
	}
	return claim
}

func (c *Classifier) shapeOf(p *parent) string {
	if known, ok := p.known.(shapedDirectory); ok {
		return known.Shape()
	}
	if p.dir != c.lastDir && !znode.SameButForDigits(p.dir, c.lastDir) {
		c.lastDir, c.lastShape = p.dir, znode.Shape(p.dir)
	}
	return c.lastShape
}

func (c *Classifier) askTable(n *node) Claim {
	n.Parent.Path = c.Chroot + strings.TrimSuffix(n.Parent.dir, "/")
	return c.identify(n)
}

// Owner is like r.Owner, but remembers its answers. With keptOnly, it gives only what r.Kept allows.
func (c *Classifier) Owner(r *Recipe, name, data string, keptOnly bool) Owner {
	if r.nameOwner != nil { // a node's name is always kept
		return r.Owner(name, data)
	}
	owner, known := c.owners[ownerKey{r, data, keptOnly}]
	if known {
		return owner
	}
	if len(c.owners) == keptOwners {
		clear(c.owners)
	}
	data = strings.Clone(data)
	if owner = r.Owner(name, data); keptOnly {
		owner = r.Kept(owner, data)
	}
	c.owners[ownerKey{r, data, keptOnly}] = owner
	return owner
}
