"""The verbs and the rules that every door shares."""
