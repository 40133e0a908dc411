//! What a model is shown of a page.

use crate::harness::{block_on, open, run};

#[test]
fn a_snapshot_has_roles_names_values_and_states_and_a_diff_only_the_change() {
    block_on(async {
        let mut page = open(
            "<main><h1>Tasks</h1><div>2 <b>left</b></div><p hidden>Secret</p>
             <label>Title <input value=Milk required></label><input type=password aria-label=Pin value=1234>
             <label>Size <select><option>S<option selected>M</select></label>
             <ul><li><input type=checkbox aria-label=Finish> Pay rent <button disabled>Delete</button><li>Plain</ul>
             <table><tr><th>Item<th>Cost<tr><td>Tea<td>$3</table>
             <div style=cursor:pointer>Card</div><a href=/help>Help</a><canvas></canvas></main>",
        )
        .await;
        let before = page.snapshot().await.unwrap();
        let expected = r#"url: /
main
  heading "Tasks"
  text: 2 left
  textbox "Title" = "Milk" [required]
  textbox "Pin" = "••••••" [type=password]
  combobox "Size" = "M": S | M
  list
    listitem
      checkbox "Finish"
      text: Pay rent
      button "Delete" [disabled]
    listitem: Plain
  table
    row: Item | Cost
    row: Tea | $3
  div [clickable]: Card
  link "Help" [to /help]
  canvas"#;
        assert_eq!(before.to_string(), expected);
        run(&mut page, "check: Finish").await.unwrap();
        let diff = page.snapshot().await.unwrap().diff(&before);
        assert_eq!(diff, "-       checkbox \"Finish\"\n+       checkbox \"Finish\" [checked, focused]");
    });
}

#[test]
fn axe_runs_although_the_clock_stands_still() {
    block_on(async {
        let violations = open("<button></button>").await.axe().await.unwrap();
        assert!(violations.as_array().unwrap().iter().any(|violation| violation["id"] == "button-name"));
    });
}
