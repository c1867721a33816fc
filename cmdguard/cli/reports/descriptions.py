"""What each code of a finding means, for viewers that show a rule apart from its results."""

# A title, the meaning and the cure.
DESCRIPTIONS = {
    "leak": (
        "A secret was sent to the model",
        "The log shows that the model was sent this secret's value.",
        "Rotate the secret. Then run `cmdguard status` to see whether the agent is guarded.",
    ),
    "read": (
        "Reads a protected file",
        "The call prints or otherwise reads a file that the policy protects.",
        "List its names with `cmdguard keys`, or give its values to a program with `cmdguard run`.",
    ),
    "search": (
        "Searches a protected file",
        "A recursive search reaches a protected file, and would print its matching lines.",
        "Search a narrower folder, or exclude the file.",
    ),
    "copy": (
        "Copies a protected file",
        "The call copies, packs or uploads a protected file to where it is not protected.",
        "Leave the file out, or protect its copy too.",
    ),
    "move": (
        "Moves a protected file",
        "The call moves a protected file, or gives it a name that is not protected.",
        "Keep the file where it is, or protect its new name too.",
    ),
    "write": (
        "Changes a protected file",
        "The call writes to a file that is protected or read-only.",
        "Write to another file, or add an exception to the policy.",
    ),
    "unpack": (
        "May overwrite a protected file",
        "The call unpacks an archive that cannot be listed, in a folder with a protected file.",
        "Exclude the file, or unpack into an empty folder.",
    ),
    "delete": (
        "Deletes a protected file",
        "The call deletes a protected file, which may be the only copy.",
        "Delete the other files by name.",
    ),
    "load": (
        "Loads a protected file",
        "The call loads a protected file's values into the shell.",
        "Start the program with `cmdguard run`, which masks its output.",
    ),
    "reveal": (
        "Prints loaded secrets",
        "The call prints variables that came from a protected file.",
        "Remove the output, or print only the variables' names.",
    ),
    "give": (
        "Gives a protected file to an unknown program",
        "The program has no record, so it may print the file.",
        "Add a record for the program to `cmdguard.toml`.",
    ),
    "secret": (
        "Shows a secret that a program prints",
        "A secret that a program prints goes to the screen, an ordinary file or an upload.",
        "Keep it in a variable, or pipe it to the program that needs it.",
    ),
    "upload": (
        "Uploads the environment",
        "The call sends the environment, with any secrets in it, to another machine.",
        "Send only the variables that are needed.",
    ),
    "serve": (
        "Serves a protected file",
        "The call lets other machines download a protected file.",
        "Bind the server to 127.0.0.1, or serve another folder.",
    ),
    "guard": (
        "Changes the guard",
        "The call changes cmdguard's policy, state, install or hooks.",
        "Check that a person meant this change.",
    ),
    "commit": (
        "Puts a secret into git",
        "The call stages or commits a new secret, or writes one into a file that git tracks.",
        "Leave the file out, or let it refer to a variable.",
    ),
    "marker": (
        "Writes a marker into a file",
        "The call writes the marker of a masked value where the value belongs.",
        "Restore the value, or refer to its variable.",
    ),
    "command": (
        "Breaks a command rule",
        "A rule of the policy denies this command or asks about it.",
        "Use another command, or change the rule that the finding cites.",
    ),
    "url": (
        "Breaks a URL rule",
        "A rule of the policy denies this URL or asks about it.",
        "Use another URL, or change the rule that the finding cites.",
    ),
    "unknown-path": (
        "Reads an unknown path",
        "The path is not known before the command runs, and the policy objects to that.",
        "Spell out the path.",
    ),
    "dynamic": (
        "Runs unknown text",
        "The command is not known before it runs, and the policy objects to that.",
        "Spell out the command.",
    ),
    "cut-short": (
        "Was not checked in full",
        "The command has a syntax error, or is too large to analyse.",
        "Correct it, or split it into simpler commands.",
    ),
    "named": (
        "Names a protected file",
        "Text that could not be analysed names a protected file.",
        "Check what it does with the file.",
    ),
    "other": (
        "Meets a rule of the policy",
        "The policy has a verdict on this call.",
        "Run `cmdguard check` on the command to see why.",
    ),
}
