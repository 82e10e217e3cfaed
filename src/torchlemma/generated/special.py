# Generated from notebooks/special.py. Do not edit: change that file and run `make book`.
"""Derived in the chapter "Special functions"."""

import math

import torch
from torch import Tensor

from ._prelude import exponent_of_normal, fma, gate, horner, scale_by_normal
from .softmax import offset_probs

TOP = {
    torch.float32: 3.4028234663852886e+38,
    torch.float64: 1.7976931348623157e+308,
}
L_SERIES = {
    torch.float32: (
        -0.1351771503686905,
        0.1426434963941574,
        -0.1034092828631401,
        0.11854928731918335,
        -0.14341937005519867,
        0.16704986989498138,
        -0.19998352229595184,
        0.24999214708805084,
        -0.33333346247673035,
        0.5,
    ),
    torch.float64: (
        0.10714803755944466,
        -0.10716739923859583,
        0.01310183247936966,
        -0.01782213071922979,
        0.05846105858660338,
        -0.05997494703796904,
        0.054196149063066926,
        -0.05772148506191701,
        0.06264198390477102,
        -0.06677285351967288,
        0.07141876935177205,
        -0.0769164294491365,
        0.08333377619589784,
        -0.09090935665868298,
        0.09999998736612918,
        -0.11111110464511594,
        0.12500000021204685,
        -0.14285714294431426,
        0.16666666666483185,
        -0.19999999999945867,
        0.2500000000000062,
        -0.3333333333333343,
        0.5,
    ),
}
P_SERIES = {
    torch.float32: (
        1.995424327105866e-06,
        -1.4480022514362645e-07,
        -1.9759596398216672e-05,
        -6.503942699964682e-07,
        0.0001431972486898303,
        8.326613897224888e-05,
        -0.0010213267523795366,
        -0.0021804848220199347,
        0.0047249821946024895,
        0.03784792870283127,
        0.11688525229692459,
        0.2426023930311203,
        0.3809427320957184,
        0.47330477833747864,
    ),
    torch.float64: (
        -5.841527719008561e-12,
        -1.2550278601838871e-12,
        6.798631239340057e-11,
        -1.9384323115102424e-11,
        -3.843410646926226e-10,
        3.6891910495152354e-10,
        1.3193815985868076e-09,
        -2.8137381100074664e-09,
        -2.1448863063961043e-09,
        1.4248161447481416e-08,
        -7.834534536535253e-09,
        -5.533655296124264e-08,
        9.708270359897364e-08,
        1.7140481830259206e-07,
        -6.402779098000125e-07,
        -3.950262997653708e-07,
        3.709988601534152e-06,
        4.4921445436613777e-07,
        -2.202368663990965e-05,
        -1.1958425811040752e-06,
        0.00014481727806173888,
        8.356115797203653e-05,
        -0.0010219639144506119,
        -0.00218057381890852,
        0.004725112715027488,
        0.03784794057812652,
        0.11688524074959587,
        0.24260238871689682,
        0.38094272770499576,
        0.47330476582712133,
    ),
}
Q_SERIES = {
    torch.float32: (
        0.00010803448094520718,
        0.0010514033492654562,
        0.00952559057623148,
        0.06666645407676697,
        0.3333333432674408,
        1.0,
    ),
    torch.float64: (
        8.199711009144241e-11,
        1.5161150683009438e-09,
        2.902725402956801e-08,
        4.933306330767963e-07,
        7.400008258312136e-06,
        9.620009605213725e-05,
        0.0010582010582169462,
        0.009523809523808529,
        0.0666666666666667,
        0.3333333333333333,
        1.0,
    ),
}
A_SERIES = {
    torch.float32: (
        0.00043016497511416674,
        -0.0032614872325211763,
        0.011602326296269894,
        -0.026271579787135124,
        0.04390287399291992,
        -0.06038548797369003,
        0.07502231746912003,
        -0.09051137417554855,
        0.11105655878782272,
        -0.14285261929035187,
        0.19999980926513672,
        -0.3333333432674408,
        1.0,
    ),
    torch.float64: (
        -3.6641424019656643e-06,
        4.7712016092694987e-05,
        -0.0002963049701099514,
        0.0011722975877249877,
        -0.003335667328368673,
        0.007323862432319106,
        -0.013043846339334312,
        0.019642671124270074,
        -0.025992783413219086,
        0.03137134198282143,
        -0.03574510184877066,
        0.039555826727279086,
        -0.04335310439203405,
        0.04759048173285313,
        -0.05262637234941718,
        0.05882278499620159,
        -0.06666658507416512,
        0.07692307027203318,
        -0.09090909052217105,
        0.11111111109596034,
        -0.14285714285677725,
        0.1999999999999953,
        -0.3333333333333333,
        1.0,
    ),
}
S_SERIES = {
    torch.float32: (
        2.599739673314616e-06,
        0.0,
        -0.00019806651107501239,
        0.0,
        0.00833301804959774,
        0.0,
        -0.16666656732559204,
        0.0,
        1.0,
    ),
    torch.float64: (
        2.7182787808697257e-15,
        0.0,
        -7.642715537006023e-13,
        0.0,
        1.6058929013196793e-10,
        0.0,
        -2.5052106656100384e-08,
        0.0,
        2.755731920867813e-06,
        0.0,
        -0.00019841269841193703,
        0.0,
        0.008333333333333144,
        0.0,
        -0.16666666666666666,
        0.0,
        1.0,
    ),
}
L_SERIES_2 = {
    torch.float32: (
        -0.07984106987714767,
        0.1295439451932907,
        -0.13119538128376007,
        0.14172276854515076,
        -0.16624270379543304,
        0.20002566277980804,
        -0.250008761882782,
        0.33333316445350647,
        -0.4999999701976776,
    ),
    torch.float64: (
        0.027920817036701094,
        -0.06198169206731423,
        0.06520709970447691,
        -0.056068892837133184,
        0.05648922468376411,
        -0.06206307791199432,
        0.0668818369076855,
        -0.0714871534553228,
        0.07691206515661778,
        -0.08332948460777904,
        0.09090940550158555,
        -0.10000014011812448,
        0.11111110644773071,
        -0.1249999971988908,
        0.14285714288610155,
        -0.16666666669449937,
        0.19999999999997398,
        -0.24999999999989364,
        0.3333333333333332,
        -0.5000000000000001,
    ),
}
G_SERIES = {
    torch.float32: (
        0.000576677150093019,
        -0.0013865629443898797,
        -0.0007558876532129943,
        0.006043506786227226,
        -0.007803475949913263,
        -0.0009284139960072935,
        0.021930746734142303,
        -0.04627339541912079,
        0.04656485840678215,
        0.023095371201634407,
        -0.2568429112434387,
        1.511104702949524,
        2.9412994384765625,
    ),
    torch.float64: (
        -2.0647624141563372e-08,
        -1.1817487325374513e-07,
        4.2939806405229395e-07,
        6.407859315601901e-07,
        -2.8237172839775365e-06,
        1.5339102265040118e-09,
        8.113895164889486e-06,
        -8.48870136581228e-06,
        -4.860965184876915e-06,
        2.20857523136882e-05,
        -3.218166540455105e-05,
        1.6347329306216913e-05,
        5.390880028832372e-05,
        -0.00016230874643711728,
        0.00018820736051798845,
        5.743888000351696e-05,
        -0.0006359062896098425,
        0.0011646676096473928,
        -0.0006747909566712858,
        -0.0018136981977290847,
        0.005694702084263559,
        -0.007020771892873683,
        -0.0008722216849260522,
        0.021647150013500212,
        -0.046264413186947566,
        0.04661294291110983,
        0.02309223088309399,
        -0.25684595032987145,
        1.5111048417652477,
        2.941299413615916,
    ),
}
T_SERIES = {
    torch.float32: (
        -3.237921555410139e-05,
        4.825355426874012e-05,
        4.776771311298944e-05,
        3.070530146942474e-05,
        -0.0001299514260608703,
        0.0002343533415114507,
        -0.0008523615542799234,
        0.003597681177780032,
        -0.0020114975050091743,
        -0.0403570756316185,
        1.3778477907180786,
    ),
    torch.float64: (
        1.499066796439406e-06,
        -1.1329326899167752e-06,
        -1.2861519119731376e-05,
        8.684428211645313e-06,
        5.230433633105271e-05,
        -3.087781369328145e-05,
        -0.00013365015648837838,
        6.618162992001504e-05,
        0.00024128562896204506,
        -9.26877881126433e-05,
        -0.00032833037861841087,
        8.15928068166957e-05,
        0.00035040501225463706,
        -2.6984480196195407e-05,
        -0.0002968240119500376,
        -4.493131421259458e-05,
        0.00019180090773006475,
        9.179762988142503e-05,
        -7.236401077289028e-05,
        -8.69344248586362e-05,
        -1.3855393294769094e-05,
        2.8101446017203294e-05,
        3.770377376718064e-05,
        1.375203607886088e-05,
        2.0951012611501168e-05,
        -1.9750023623918084e-05,
        4.5768121474253744e-05,
        -9.347731527153312e-05,
        0.00022842421593897763,
        -0.0008610038837758632,
        0.0035988103605731478,
        -0.0020107528073808377,
        -0.04035713624908217,
        1.3778477677409433,
    ),
}
R_SERIES = {
    torch.float32: (
        -6.15603039477719e-06,
        1.2974723176739644e-05,
        -1.186208100989461e-05,
        2.7451622372609563e-05,
        -7.411483238684013e-05,
        0.00014770295820198953,
        -0.0002683943894226104,
        0.00044436342432163656,
        -0.0006047609494999051,
        0.0005034375353716314,
        0.08316268771886826,
    ),
    torch.float64: (
        1.269663292740204e-10,
        -2.5465312109022527e-10,
        -2.814803318028217e-10,
        4.95453234044563e-10,
        1.3257188138184859e-09,
        -2.567300409324837e-09,
        1.5472114379230383e-09,
        -3.86687545802275e-09,
        1.2854401672976892e-08,
        -2.7741736800076746e-08,
        5.794759126025202e-08,
        -1.285658571182471e-07,
        2.87077995674912e-07,
        -6.391433516570864e-07,
        1.4257517620378284e-06,
        -3.1831959567105006e-06,
        7.089907906083858e-06,
        -1.5674906485372316e-05,
        3.4103357010601795e-05,
        -7.200365128876849e-05,
        0.00014460852298283627,
        -0.0002689093621637058,
        0.00044493702250955586,
        -0.000604715590514186,
        0.0005034081084270641,
        0.08316268841506037,
    ),
}
E_SERIES = {
    torch.float32: (
        -4.896867267234484e-06,
        1.2109725503250957e-05,
        -1.804315070330631e-05,
        4.8504200094612315e-05,
        -0.0001354559644823894,
        0.0003172799479216337,
        -0.0006642294465564191,
        0.0012034195242449641,
        -0.0017299584578722715,
        0.001477518817409873,
        0.08282708376646042,
    ),
    torch.float64: (
        -6.03234553570267e-11,
        1.2782401603541535e-10,
        8.956405679522948e-11,
        -1.5102795486189861e-10,
        -7.124216418891053e-10,
        1.5121952449551751e-09,
        -1.8307740348850109e-09,
        4.551050404365573e-09,
        -1.2645197080932145e-08,
        3.030837861469042e-08,
        -7.280657914673551e-08,
        1.8033000714303642e-07,
        -4.5320126079667454e-07,
        1.1542642980504707e-06,
        -2.980217612032146e-06,
        7.781522497785976e-06,
        -2.0439527782201916e-05,
        5.327001551685697e-05,
        -0.0001341457543122567,
        0.0003150915195395134,
        -0.0006645465655731695,
        0.0012038219503648212,
        -0.0017299306597374799,
        0.0014774982652557382,
        0.08282708300944233,
    ),
}
G_SERIES_2 = {
    torch.float32: (
        -2.056950870610308e-05,
        4.171566979493946e-05,
        -2.8737915272358805e-05,
        7.195880607469007e-05,
        -0.00023363306536339223,
        0.0005249794339761138,
        -0.001189553178846836,
        0.0028867630753666162,
        -0.007385964039713144,
        0.020581139251589775,
        -0.0673522874712944,
        0.32246702909469604,
    ),
    torch.float64: (
        8.14400833162748e-10,
        -1.576474381810225e-09,
        -2.2376844957548597e-09,
        3.9202705533312225e-09,
        8.420002146195585e-09,
        -1.5455602538993145e-08,
        3.0671176506683716e-09,
        -9.983435354567478e-09,
        5.4499105542048326e-08,
        -1.1089561695394967e-07,
        2.0796089104451764e-07,
        -4.43364186378402e-07,
        9.56874044397653e-07,
        -2.0414918545054544e-06,
        4.374361308253015e-06,
        -9.438889655798917e-06,
        2.05073123621428e-05,
        -4.492634041536518e-05,
        9.945750011840502e-05,
        -0.00022315474729195156,
        0.0005096695257048932,
        -0.0011927539123785479,
        0.0028905103307034843,
        -0.007385551028655002,
        0.02058080842778514,
        -0.06735230105319825,
        0.3224670334241132,
    ),
}
H_SERIES = {
    torch.float32: (
        0.0001622756099095568,
        -0.00030314995092339814,
        7.985947013366967e-05,
        -0.00022675121726933867,
        0.001118547166697681,
        -0.002183126751333475,
        0.004031524993479252,
        -0.008295593783259392,
        0.01735099032521248,
        -0.036934707313776016,
        0.08232272416353226,
        -0.2020566463470459,
        0.6449340581893921,
    ),
    torch.float64: (
        7.494084701631339e-09,
        -1.3984164601011898e-08,
        -2.6363751047275695e-08,
        4.5699369857683135e-08,
        8.518069011114208e-08,
        -1.4839897199558374e-07,
        -4.2776437993096065e-08,
        4.513774647112213e-08,
        3.392982380804354e-07,
        -6.300082534750132e-07,
        8.842448770847577e-07,
        -1.8089429307705387e-06,
        3.851628238291966e-06,
        -7.682590410073543e-06,
        1.5270217232677906e-05,
        -3.057365284412541e-05,
        6.125110179532013e-05,
        -0.00012271657923604778,
        0.0002460860543296788,
        -0.0004941881275658046,
        0.0009945751824111343,
        -0.0020083928700929217,
        0.0040773561943566305,
        -0.00834927737962685,
        0.01734306198457236,
        -0.036927755143425764,
        0.08232323371113652,
        -0.20205690315959388,
        0.6449340668482264,
    ),
}


def standard(x: Tensor, loc: Tensor, scale: Tensor) -> Tensor:
    """How many scales x is from loc.

        z = (-loc + x)/scale

    Derived in "Special functions".
    """
    fits = abs(loc - x) < math.inf
    part = torch.where(fits, x - loc, 0.5 * x - 0.5 * loc) / scale
    z = part * torch.where(fits, x.new_full((), 1.0), 2.0)
    return z


def capped(x: Tensor) -> Tensor:
    """x, held finite.

        held = x

    Derived in "Special functions".
    """
    dtype = x.dtype
    below = torch.where(x == math.inf, TOP[dtype], x)
    held = torch.where(below == -math.inf, -TOP[dtype], below)
    return held


def log_ratio(a: Tensor, b: Tensor) -> Tensor:
    """The logarithm of a / b.

        r = log(a/b)

    Derived in "Special functions".
    """
    finite = a < math.inf
    finite_2 = b < math.inf
    test = finite & finite_2
    eighth, _ = offset_probs(gate(test, a), gate(test, b))
    r = torch.where(test, 8.0 * eighth, a - b)
    return r


def deviance(k: Tensor, r: Tensor, e: Tensor) -> Tensor:
    """k h(r), which is never negative.

        given e = k*(-1 + exp(-r))
        D = k*(r - 1 + exp(-r))

    Derived in "Special functions". Its weakest step is bounded.
    """
    dtype = k.dtype
    near = abs(e) < 0.4 * k
    e_gated = gate(near, e)
    part = e_gated / gate(near, k)
    part_2 = e_gated * (horner(part, L_SERIES[dtype]) * part)
    D = torch.where(near, part_2, e + gate(near, k, False) * r)
    return D


def mills(z: Tensor) -> Tensor:
    """The normal tail beyond |z|, over the density.

        ratio = sqrt(2)*sqrt(pi)*exp((-z if z < 0 else z)**2/2)*Phi(-(-z if z < 0 else z))

    Derived in "Special functions". Its weakest step is bounded.
    """
    dtype = z.dtype
    size = torch.where(z < 0.0, -z, z)
    s = 4.0 / (4.0 + size)
    ratio = s * horner(2.0 * s - 1.0, P_SERIES[dtype])
    return ratio


def central(z: Tensor) -> Tensor:
    """The normal area from 0 to a small z, over the density.

        inner = (sqrt(2)*sqrt(pi)*(Phi(z) - 1/2)*exp(z**2/2) if z**2 < 1/2 else 0)

    Derived in "Special functions". Its weakest step is bounded.
    """
    dtype = z.dtype
    part = z * z
    near = part < 0.5
    part_2 = gate(near, z) * horner(gate(near, part), Q_SERIES[dtype])
    inner = torch.where(near, part_2, 0.0)
    return inner


def arctangent(z: Tensor) -> Tensor:
    """The arctangent.

        angle = atan(z)

    Derived in "Special functions". Its weakest step is bounded.
    """
    dtype = z.dtype
    far = z * z > 1.0
    small = torch.where(far, 1.0 / gate(far, z), z)
    part = small * horner(small * small, A_SERIES[dtype])
    test = z < 0.0
    part_2 = torch.where(test, z.new_full((), -1.5707963267948966), 1.5707963267948966)
    angle = torch.where(far, part_2 - part, part)
    return angle


def turn(p: Tensor, q: Tensor) -> tuple[Tensor, ...]:
    """The sine and cosine of pi p.

        given q = 1 - p
        sine = sin(p*pi)
        cosine = cos(p*pi)

    Derived in "Special functions". Its weakest step is bounded.
    """
    dtype = p.dtype
    test = p < q
    edge = 3.141592653589793 * torch.where(test, p, q)
    sine = edge * horner(edge, S_SERIES[dtype])
    middle = 3.141592653589793 * torch.where(test, 0.5 - p, q - 0.5)
    cosine = middle * horner(middle, S_SERIES[dtype])
    return sine, cosine


def probit(c: Tensor, outside: Tensor) -> tuple[Tensor, ...]:
    """The z with normal probability c between -z and z, and Mills' ratio there.

        given outside = 1 - (-c if c < 0 else c)
        z = sqrt(2)*erfinv(c)
        ratio = sqrt(2)*sqrt(pi)*(1 - (-c if c < 0 else c))*exp(erfinv(c)**2)/2

    Derived in "Special functions". Its weakest step is only checked numerically.
    """
    dtype = c.dtype
    test = outside == 0.0
    outside_gated = gate(test, outside, False)
    lifted = (2.0 - outside_gated) * (1.8014398509481984e+16 * outside_gated)
    k = exponent_of_normal(1.4142135623730951 * lifted).detach()
    m = scale_by_normal(lifted, -k) - 1.0
    part = -fma(m * m, horner(m, L_SERIES_2[dtype]), m)
    w = fma(54.0 - k, 0.6931471805599453, part)
    test_2 = w < 10.0
    root = torch.sqrt(gate(test_2, w, False))
    t = 7.0 / root - 1.25
    finite = abs(t) < 1.0
    part_2 = gate(finite, root) * horner(gate(finite, t), T_SERIES[dtype])
    part_3 = horner(fma(gate(test_2, w), 0.2, -1.0), G_SERIES[dtype])
    part_4 = torch.where(test_2, part_3, torch.where(finite, part_2, math.nan))
    part_5 = torch.where(c < 0.0, c.new_full((), -math.inf), math.inf)
    z = torch.where(test, part_5, gate(test, c, False) * part_4)
    ratio = mills(z)
    return z, ratio


def stirling(x: Tensor) -> tuple[Tensor, ...]:
    """Stirling's remainder, and minus its slope.

        delta = x - (x - 1/2)*log(x) + loggamma(x) - log(2*pi)/2
        epsilon = log(x) - polygamma(0, x) - 1/(2*x)

    Derived in "Special functions". Its weakest step is only checked numerically.
    """
    dtype = x.dtype
    low = x < 1.0
    up = torch.where(low, 1.0 + x, x)
    up_gated = gate(low, up)
    x_gated = gate(low, x)
    rise = torch.log(up_gated) - torch.log(x_gated)
    t = 1.0 - 6.0 / (2.0 + up)
    part = torch.where(low, rise * (0.5 + x_gated) - 1.0, 0.0)
    delta = part + horner(t, R_SERIES[dtype]) / up
    part_2 = torch.where(low, (0.5 / x_gated - rise) + 0.5 / up_gated, 0.0)
    epsilon = part_2 + horner(t, E_SERIES[dtype]) / up / up
    return delta, epsilon


def gamma_bend(w: Tensor) -> tuple[Tensor, ...]:
    """How far log Gamma(2 + w) is above its tangent at 2, and the slope of that.

        bend = -w*(1 - EulerGamma) + loggamma(w + 2)
        lean = polygamma(0, w + 2) - 1 + EulerGamma

    Derived in "Special functions". Its weakest step is only checked numerically.
    """
    dtype = w.dtype
    close = w < 1.0
    u = torch.where(close, gate(close, w), 0.5)
    w_gated = gate(close, w, False)
    above = 2.0 + w_gated
    log_above = torch.log(above)
    delta, epsilon = stirling(above)
    part = log_above * (1.5 + w_gated) - 1.4227843350984672 * w
    part_2 = part + ((0.9189385332046728 - 2.0) + delta)
    bend = torch.where(close, u * u * horner(u, G_SERIES_2[dtype]), part_2)
    part_3 = (((0.5772156649015329 - 1.0) - epsilon) + log_above) - 0.5 / above
    lean = torch.where(close, u * horner(u, H_SERIES[dtype]), part_3)
    return bend, lean


def digamma_rise(x: Tensor, a: Tensor) -> Tensor:
    """How much digamma rises from x to x + a.

        rise = -polygamma(0, x) + polygamma(0, a + x)

    Derived in "Special functions". Its weakest step is only checked numerically.
    """
    part = 10.0 + x
    first = 1.0 / part
    second = 1.0 / (a + part)
    apart = first * (a * second)
    part_2 = first * first
    power = second * second
    quotient = part_2 + power
    power_2 = power * power
    quotient_2 = part_2 * quotient + power_2
    power_3 = power * power_2
    quotient_3 = part_2 * quotient_2 + power_3
    power_4 = power * power_3
    quotient_4 = part_2 * quotient_3 + power_4
    power_5 = power * power_4
    quotient_5 = part_2 * quotient_4 + power_5
    power_6 = power * power_5
    quotient_6 = part_2 * quotient_5 + power_6
    power_7 = power * power_6
    quotient_7 = part_2 * quotient_6 + power_7
    part_3 = 0.08333333333333333 - 0.008333333333333333 * quotient
    part_4 = part_3 + 0.003968253968253968 * quotient_2
    part_5 = part_4 - 0.004166666666666667 * quotient_3
    part_6 = part_5 + 0.007575757575757576 * quotient_4
    part_7 = part_6 - 0.021092796092796094 * quotient_5
    part_8 = part_7 + 0.08333333333333333 * quotient_6
    terms = part_8 - 0.4432598039215686 * quotient_7
    part_9 = 1.0 + x
    part_10 = 2.0 + x
    part_11 = 3.0 + x
    part_12 = 4.0 + x
    part_13 = 5.0 + x
    part_14 = 6.0 + x
    part_15 = 7.0 + x
    part_16 = 8.0 + x
    part_17 = 9.0 + x
    part_18 = a / (a + x) / x + a / (a + part_9) / part_9
    part_19 = (part_18 + a / (a + part_10) / part_10) + a / (a + part_11) / part_11
    part_20 = (part_19 + a / (a + part_12) / part_12) + a / (a + part_13) / part_13
    part_21 = (part_20 + a / (a + part_14) / part_14) + a / (a + part_15) / part_15
    steps = (part_21 + a / (a + part_16) / part_16) + a / (a + part_17) / part_17
    part_22 = apart * (0.5 + terms * (first + second)) + steps
    rise = part_22 + torch.log1p(a * first)
    return rise
