package ui

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	tea "github.com/charmbracelet/bubbletea"

	"zklocks/internal/describe"
	"zklocks/internal/planner"
	"zklocks/internal/protect"
	"zklocks/internal/text"
	"zklocks/internal/znode"
	"zklocks/model"
	"zklocks/theme"
)

// inspect opens the node under the cursor, in the list or in the detail pane.
func (a *app) inspect() tea.Cmd {
	p, path := a.pane(), ""
	if row, ok := p.row(); ok {
		path = row.Path
	} else if !p.empty() && p.list.link(p.cursor).view != sessionsView {
		path = p.list.link(p.cursor).id
	}
	if line, ok := a.selectedLine(); ok {
		path = line.node
	}
	if path == "" {
		a.say(neutral, "No node is selected; Enter leads to one.")
		return nil
	}
	t, tree := a.theme, a.tree()
	read, refusal := a.place.Inspect, a.engineRefusal()
	return a.waitFor(untilEsc("Reading "+path), func(ctx context.Context) (tea.Msg, error) {
		row, inTree := tree.Row(path)
		in := &inspector{path: path, kind: row.Type, deleting: explainDeleting(tree, row, refusal), recorded: tree.Status().Recorded}
		var err error
		if read != nil {
			in.node, err = read(ctx, path)
		} else {
			in.node, in.partial = model.Inspection{Data: []byte(row.Data), Stat: row.Stat}, true
		}
		if in.node.Answer == znode.Gone || in.partial && !inTree {
			err = fmt.Errorf("%s is gone", path)
		}
		in.forms = formsOf(in.node.Data)
		return dialogReady{in.dialog(t)}, err
	})
}

// explainDeleting says whether d would delete a node, and if not, what would.
func explainDeleting(tree *model.Tree, row model.Row, refusal error) string {
	plan, err := planner.PlanDelete(tree, []string{row.Path})
	switch {
	case row.Path == "":
		return "No: zklocks has not read this node."
	case err == nil && refusal != nil:
		return "No: " + refusal.Error() + "."
	case err == nil && len(plan.Doubts) > 0 && plan.Groups[0].Evidence != planner.AssumedEvidence:
		return "d deletes it. A sweep keeps it without your word: " + plan.Doubts[0].Why() + "."
	case err == nil && row.State == model.Unused:
		return "d deletes it. A sweep keeps it without --include-unused, as it never had a child."
	case err == nil:
		return "d deletes it. A sweep takes it once it is an orphan, unless it was used more than --max-uses times."
	}
	why := "No: " + strings.Replace(err.Error(), row.Path, "it", 1) + ". "
	switch {
	case row.Path == tree.Root():
		return why + "Watch the path above it instead."
	case len(row.Queue) > 0 && refusal != nil:
		return why + "Besides, " + refusal.Error() + "."
	case len(row.Queue) > 0:
		return why + "It can go once its queue is empty; R removes one node from that."
	case row.Protection == protect.ByOperator:
		return why + "Start zklocks without that --protect."
	case row.NeedsAssumeLock:
		return why + "If it is a lock parent, --assume-lock lifts that."
	case row.State == model.Unreadable:
		return why
	case row.State == model.Protected:
		return why + "No flag lifts that. If you are sure, use its own product's tools, or zkCli.sh."
	case row.Below > 0:
		return why + "A sweep removes it if it takes all that is below."
	default:
		return why + "It goes when its owner lets go, or with R on it in its lock's queue."
	}
}

// dataForm is a way to show a node's data. All are safe to print.
type dataForm struct {
	name  string
	write func(data []byte) string
}

// formsOf gives the forms that suit some data, the best first.
func formsOf(data []byte) []dataForm {
	plain, dump := dataForm{"text", safeLines}, dataForm{"hex", hexDump}
	trimmed := bytes.TrimSpace(data)
	switch {
	case len(trimmed) > 0 && (trimmed[0] == '{' || trimmed[0] == '[') && json.Valid(data) && shallow(data):
		return []dataForm{{"JSON", indentJSON}, plain, dump}
	case utf8.Valid(data) && !bytes.ContainsFunc(data, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		return []dataForm{plain, dump}
	default:
		return []dataForm{dump, plain}
	}
}

// shallow rules out JSON whose indentation would be many times its own size.
func shallow(data []byte) bool {
	const deepest = 32
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	for depth := 0; depth <= deepest; {
		switch token, err := decoder.Token(); {
		case err != nil:
			return true
		case token == json.Delim('{') || token == json.Delim('['):
			depth++
		case token == json.Delim('}') || token == json.Delim(']'):
			depth--
		}
	}
	return false
}

func safeLines(data []byte) string {
	lines := strings.Split(string(data), "\n")
	for i, line := range lines {
		lines[i] = text.Safe(line)
	}
	return strings.Join(lines, "\n")
}

func indentJSON(data []byte) string {
	var indented bytes.Buffer
	_ = json.Indent(&indented, bytes.TrimSpace(data), "", "  ") // it is valid
	return safeLines(indented.Bytes())
}

// hexDump drops a space on each side of the bytes, to fit 80 columns with a frame.
func hexDump(data []byte) string {
	var dump strings.Builder
	for line := range strings.Lines(hex.Dump(data)) {
		dump.WriteString(line[:8] + line[9:59] + line[60:])
	}
	return strings.TrimSuffix(dump.String(), "\n")
}

// inspector shows all of one node.
type inspector struct {
	path, deleting string
	node           model.Inspection
	kind           model.TypeEvidence
	// partial says that there was no server to ask, so the node is as the tree has it.
	partial bool
	// recorded says that the tree is from a recording, which has less still.
	recorded bool
	// forms start with the one on show.
	forms []dataForm
}

func (in *inspector) dialog(t *theme.Theme) *dialog {
	d := &dialog{title: text.Safe(in.path)}
	label := func(s string) string { return fmt.Sprintf("%-10s", s) }
	if in.recorded {
		d.add(t.Caution, label("Recorded"), "only a lock node's session, time and owner; no other data, and nothing of a parent but its counter")
	}
	if in.node.Stat.Czxid != 0 || !in.recorded && in.node.Stat != (znode.Stat{}) {
		for _, line := range describe.Stat(in.node.Stat) {
			d.add(t.Plain, label(line.Label), line.Text)
		}
	}
	if in.kind.Reason != "" {
		d.add(t.Plain, label("Type"), in.kind.Explained())
	}
	for _, entry := range in.node.ACL {
		d.add(t.Plain, label("ACL"), describe.Grant(entry))
	}
	if in.partial {
		d.add(t.Faint, label("ACL"), "not known without a server")
	} else if len(in.node.ACL) == 0 {
		d.add(t.Caution, label("ACL"), "hidden from these credentials")
	}
	d.add(t.Plain, label("Delete"), text.Safe(in.deleting))
	size := text.Count(in.node.Stat.DataLength, "byte")
	switch {
	case in.node.Answer == znode.Denied:
		d.add(t.Caution, label("Data"), "hidden by the ACL; log in with credentials that can read it")
		return d
	case len(in.node.Data) == 0 && in.recorded:
		d.add(t.Faint, label("Data"), "not recorded")
		return d
	case len(in.node.Data) == 0:
		d.add(t.Plain, label("Data"), "none")
		return d
	case len(in.node.Data) != int(in.node.Stat.DataLength):
		d.add(t.Caution, label("Data"), size+", of which only this part is known without a server")
	default:
		d.add(t.Plain, label("Data"), size+", as "+in.forms[0].name)
	}
	shown := in.forms[0].write(in.node.Data)
	d.paragraphs = append(d.paragraphs, paragraph{text: "\n" + shown, verbatim: true})
	d.keys = []dialogKey{
		{hint{"x", "as " + in.forms[1].name}, func(a *app) tea.Cmd {
			in.forms = append(slices.Clone(in.forms[1:]), in.forms[0])
			a.mode = in.dialog(t) // the same dialog to the operator, so keys typed ahead stay
			return nil
		}},
		{hint{"y", "copy the data"}, func(a *app) tea.Cmd {
			d.feedback = "Copied the data as shown, if the terminal allows it."
			return a.copy(shown)
		}},
	}
	return d
}
