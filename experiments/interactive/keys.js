// While the focus is in a game, a key presses the button that has the class "key-" and its name.
// Jupyter gets none of these keys, since it would insert, cut or delete cells.
if (!window.wumpusKeys) {
  window.wumpusKeys = true;
  const arrows = { ArrowUp: "w", ArrowLeft: "a", ArrowRight: "d", ArrowDown: "" };

  const keepFocus = (event) => {
    const game = event.target.closest?.(".wumpus-game");
    if (!game || game.hasAttribute("tabindex")) return;
    game.tabIndex = 0;
    // A button that is disabled at the end of a game would drop the focus into the notebook.
    new MutationObserver(() => {
      if (game.querySelector(":focus:disabled")) game.focus({ preventScroll: true });
    }).observe(game, { subtree: true, attributeFilter: ["disabled"] });
  };

  const press = (event) => {
    const game = event.target.closest?.(".wumpus-game");
    const key = arrows[event.key] ?? event.key.toLowerCase();
    if (!game || key.length > 1 || key === " " || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    event.stopPropagation();
    game.getElementsByClassName(`key-${key}`)[0]?.click();
  };

  // They listen as the event comes down from the window, which is before Jupyter does.
  window.addEventListener("pointerdown", keepFocus, true);
  window.addEventListener("focusin", keepFocus, true);
  window.addEventListener("keydown", press, true);
}
