package cli

import (
	"slices"
	"strings"

	"zklocks/internal/config"
	"zklocks/internal/text"
)

// commandLine spells a zklocks command with the flags that reach this ensemble,
// and with the other named flags if they were given. It never has credentials.
func (p *program) commandLine(words []string, alsoFlags ...string) string {
	return p.commandSpeller(alsoFlags...)(words)
}

// commandSpeller is commandLine for many commands.
func (p *program) commandSpeller(alsoFlags ...string) func(words []string) string {
	line, remark := p.contextWords(), ""
	if ensemble, err := p.ensemble(); err == nil && p.settings.Origin("server") > config.Context {
		line = append(line, "-s", ensemble.String())
	}
	for _, s := range p.settings.All() {
		reaches := strings.HasPrefix(s.Name, "tls") || strings.HasSuffix(s.Name, "-file") ||
			slices.Contains([]string{"kerberos", "kerberos-service", "keytab", "principal"}, s.Name)
		switch {
		case s.Origin == config.Environment && s.Secret && p.settings.Using != nil:
			remark = "  # and your credentials, as --context takes none from the environment"
		case s.Origin != config.Flag:
		case s.Secret && s.Value.String() != "":
			remark = "  # and your credentials"
		case s.Name == "read-only" && !p.settings.ReadOnly, !s.Secret && (reaches || slices.Contains(alsoFlags, s.Name)):
			line = append(line, s.Words()...)
		}
	}
	return func(words []string) string {
		return text.Command(slices.Concat([]string{"zklocks"}, words, line)...) + remark
	}
}
