"""Every question that retro asks git, and every change that it makes there, by name.

No module outside this package builds git arguments.

repo      finding a repository, and starting git
files     what a commit, the index and the work tree hold
blobs     reading files' contents
history   commits, and blame
changes   the files that a branch or a range changes
patches   the lines that it adds
refs      branches, reflogs and worktrees
settings  git's config
remotes   fetching and pushing
database  writing trees and commits, with no checkout
checkout  moving refs, the index and the work tree
objects   pygit2, for walking history
"""
