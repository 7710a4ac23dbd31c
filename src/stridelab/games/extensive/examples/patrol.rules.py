"""Each night a guard patrols or rests while, unseen, a thief raids or hides. A raid on a resting
guard takes {haul} from them. A raid on a patrol pays the guard 4 and ends the game. A needless
patrol pays the thief 1. Each night counts 0.7 as much as the last."""


def play(state="at large", haul=3):
    patrols = choose("guard", ["patrol", "rest"], seen_by=[]) == "patrol"
    raids = choose("thief", ["raid", "hide"], seen_by=[]) == "raid"
    if patrols and raids:
        return {"guard": 4, "thief": -4}
    loss = haul if raids else 1 if patrols else 0
    return again(state, {"guard": -loss, "thief": loss}, 0.7)
