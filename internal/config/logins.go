package config

// LoginHabits say how an agent is kept to one account.
type LoginHabits struct {
	// FolderEnv is the variable that moves the folder of its stored login.
	FolderEnv string
	// TokenWins says that a token outranks a stored login, so that it needs no folder of its own.
	TokenWins bool
	// Rivals are variables that would outrank the account.
	Rivals []string
	// PlanEnv tells it the plan, and NoConnectors turns off the account's own MCP servers.
	PlanEnv, NoConnectors string
	// TokenEnv and TokenFiles make it use a token, and keep that off the disk.
	TokenEnv   []string
	TokenFiles map[string]string
}

// LoginHabits returns those of a startable agent, which are zero unless it is well known.
func (a Agent) LoginHabits() LoginHabits {
	switch known, _ := a.known(); known.name {
	case "claude":
		return LoginHabits{
			FolderEnv: "CLAUDE_CONFIG_DIR", TokenWins: true,
			Rivals:  []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"},
			PlanEnv: "CLAUDE_CODE_SUBSCRIPTION_TYPE", NoConnectors: "ENABLE_CLAUDEAI_MCP_SERVERS=false",
		}
	case "codex":
		return LoginHabits{
			FolderEnv: "CODEX_HOME", Rivals: []string{"OPENAI_API_KEY"},
			TokenEnv:   []string{`DEFAULT_AUTH_REQUEST={"methodId":"api-key"}`},
			TokenFiles: map[string]string{"config.toml": "cli_auth_credentials_store = \"ephemeral\"\nfeatures.shell_snapshot = false\n"},
		}
	case "gemini":
		return LoginHabits{FolderEnv: "GEMINI_CLI_HOME", Rivals: []string{"GOOGLE_API_KEY", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_GENAI_USE_GCA"}}
	case "opencode":
		return LoginHabits{FolderEnv: "XDG_DATA_HOME"}
	}
	return LoginHabits{}
}
