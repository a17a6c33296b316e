"""A small collection."""

LIGHTHOUSE = "<img src=x> & " + "long" * 20 + ".md"
CODE = "def light(lamp):\n    if lamp.is_dark:\n        lamp.ignite()"
DOCUMENTS = {
    LIGHTHOUSE: "# Kelvik\n\n## History\n\n👩‍🔬 `<b>$&</b>` The lighthouse opened in 1874.\n",
    "keeper.md": f"# Duties\n\nAt dusk the keeper of the lighthouse runs:\n\n```\n{CODE}\n```\n",
    "ferries.csv": "ferry,captain\nPuffin,Ada Moss\nGannet,Tom Reed\n",
}
