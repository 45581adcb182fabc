# What tells a Terragrunt hook that may write Terraform files from one that does not.
# The patterns are tried on the hook's command line, and on each script that it names.

# It names such a file, copies whole folders or unnamed files, unpacks an archive, or runs a generator.
# An underscore stands for a part of the command that is not known.
writes_code: >-
  (?m)\.(tf|tofu)(\.json)?\b|\b(cp|mv|ln|rsync)\b[^\n;&|]*(\s-[a-zA-Z]*[rRa]|\*|/\.?(\s|$)|\s_(\s|$)|\$\S+\s+\./?\s*$)|(^|[;&|]|-c)\s*(tar\s+-?[a-z]*x|(unzip|make|just|task|cdktf|gomplate|boilerplate|terramate)\b)

# A word of the command line that names a script. One that cannot be read may write anything.
script: '\.(sh|bash|py|rb|pl|js|ts|ps1|go)["'']?$'
