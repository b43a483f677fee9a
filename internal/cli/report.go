package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"zklocks/internal/config"
	"zklocks/internal/examiner"
	"zklocks/internal/report"
	"zklocks/internal/text"
)

// reporting is one run of the report command.
type reporting struct {
	timing
	output string
}

func (p *program) reportCommand() *cobra.Command {
	run := &reporting{timing: timing{program: p, span: config.Duration(10 * time.Second)}}
	command := &cobra.Command{
		Use:         "report PATH",
		Short:       "Write what happened under PATH as one HTML file, for a ticket",
		SuggestFor:  []string{"html", "export"},
		Annotations: mainFlags("server", "context", "json", "output", "for", "since", "until", "recording", "data-dir", "data-log-dir"),
		Long: `Write the findings, who blocked whom, a timeline and the profile as one HTML
file that opens without a network. With --since, the report covers that time,
from a recording or --data-dir. Otherwise it listens to the server briefly.`,
		Example: `  zklocks -s zk1:2181 report /dlock --output now.html
  zklocks -s zk1:2181 report /dlock --since '2h ago' --output incident.html`,
		Args: arguments(1, 1),
		RunE: func(command *cobra.Command, args []string) error { return run.run(command.Context(), args[0]) },
	}
	set := command.Flags()
	set.StringVar(&run.output, "output", "", "the HTML `file` to write; it replaces only an earlier report")
	set.Var(&run.span, "for", "how long to listen, without --since; 0 is until Ctrl-C")
	run.addWindow(set)
	p.addJudging(set)
	p.addChecking(set)
	return command
}

// reportLine is what report says in JSON. Fields may be added, never renamed or removed.
type reportLine struct {
	Output   string `json:"output"`
	Findings int    `json:"findings"`
	Complete bool   `json:"complete"`
}

func (r *reporting) run(ctx context.Context, typed string) error {
	root, err := parsePath(typed)
	if err != nil {
		return err
	}
	if r.output == "" {
		return usagef("name the file to write, as in --output incident.html")
	}
	fromPast, err := r.choose()
	if err != nil {
		return err
	}
	if err := report.CheckFile(r.output); err != nil {
		return fmt.Errorf("--output: %w", err)
	}
	if err := checkWritable(r.output); err != nil {
		return fmt.Errorf("--output: %w", err)
	}
	gather := r.fromServer
	if fromPast {
		gather = r.fromPast
	}
	made, err := gather(ctx, root)
	if err != nil {
		return err
	}
	if err := made.WriteFile(r.output); err != nil {
		return fmt.Errorf("--output: %w", err)
	}
	result := made.Result
	found := len(result.Episodes) + result.LeftOut
	if r.settings.JSON {
		return printJSON(r.stdout, reportLine{r.output, found, result.Complete()})
	}
	summary := text.Count(found, "finding")
	if !result.Complete() {
		summary += "; it says what was not judged"
	}
	_, err = fmt.Fprintf(r.stdout, "Wrote %s: %s.\n", text.Safe(r.output), summary)
	return err
}

func (r *reporting) fromPast(ctx context.Context, root string) (*report.Report, error) {
	defer tuneCollector(ctx)()
	ctx, stop := r.showParts(ctx)
	defer stop()
	return report.FromPast(ctx, r.past, root, r.window(), r.findingOptions())
}

func (r *reporting) fromServer(ctx context.Context, root string) (*report.Report, error) {
	l, err := r.listen(ctx, root, report.ProfileOptions())
	if l == nil {
		return nil, err
	}
	defer l.Close()
	// Without events it still takes time to see that a cycle lasts.
	r.announce(root)
	l.Wait(ctx, time.Duration(r.span))
	found := l.Engine.Examiner().Examine(r.findingOptions(), examiner.AllRows)
	summary := l.Engine.Tree().Summary()
	if ensemble, err := r.ensemble(); err == nil {
		summary.Server = cmp.Or(ensemble.String(), summary.Server)
	}
	r.finish(ctx, l)
	return report.FromLive(found, summary, l.Engine.Profiler()), nil
}
