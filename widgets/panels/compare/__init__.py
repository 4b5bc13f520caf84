"""The Compare panel: a form that starts a sweep, the plot of the attempts at the loop, and their list."""
