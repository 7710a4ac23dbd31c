name: guard
summary: one of us guards one of several places, and the other secretly attacks one
asked_as:
  - >-
    A guard or warden watches one of several sites each night, and a thief or poacher picks one
    to raid, unseen. Each holds goods of a different worth. If they pick the same one nothing is
    taken, and otherwise the thief takes everything there. With what probability should the
    guard protect each target?
lines:
  - text: "I am the {role:defender|attacker}."
    asks: {role: "Does the last sentence ask what the thief or attacker should do?"}
    affirms: {role: attacker}
    usually: [role]
    meanings: {role: your side}
  - text: "The place {place:name} is worth {worth:amount}."
    rows: places
    lists: [place]
    asks:
      place: List the places that can be attacked.
      worth: What is {place} worth?
    meanings: {worth: "the worth of {place}"}
assumes: ["An attack takes all that is there, unless that place is guarded."]
rules: |
  worths = {row["place"]: row["worth"] for row in places}
  mine = choose("me", list(worths), seen_by=[])
  theirs = choose("opponent", list(worths))
  gain = 0 if mine == theirs else -worths[theirs] if role == "defender" else worths[mine]
  return {"me": gain, "opponent": -gain}
