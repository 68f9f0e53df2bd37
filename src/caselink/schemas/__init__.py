"""Events, results and settings: the shapes that cross the edges of caselink."""
