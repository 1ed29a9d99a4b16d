"""The named data sets as the UCI Machine Learning Repository publishes them, under CC BY 4.0."""

from typing import NamedTuple

REPOSITORY = "https://archive.ics.uci.edu/static/public/"


class Member(NamedTuple):
    path: tuple[str, ...]
    """File names, each within the one before, starting inside the zip archive."""
    sha256: str
    """Of the unpacked file, which stays the same when the repository packs it anew."""


class Published(NamedTuple):
    archive: str
    train: Member
    test: Member
    fields: str
    """The files have no header. The label follows these."""


PUBLISHED = {
    # Quinlan, Garvan Institute, doi:10.24432/C5D010
    "thyroid": Published(
        archive="102/thyroid+disease.zip",
        train=Member(
            ("ann-train.data",), "3da53a156bda36cb0c97e9f4b6b111c9226c54c4aa00230de5604b787c47e3a6"
        ),
        test=Member(
            ("ann-test.data",), "c649ea19416e78c7996cfaaa2a9e281cb597d4b075aaa68c494fc3e4ee3aa30b"
        ),
        fields="""
            age sex on_thyroxine query_on_thyroxine on_antithyroid_medication sick pregnant
            thyroid_surgery I131_treatment query_hypothyroid query_hyperthyroid lithium goitre
            tumor hypopituitary psych TSH T3 TT4 T4U FTI
        """,
    ),
    # US Census Bureau, Lane and Kohavi, doi:10.24432/C5N30T
    "census": Published(
        archive="117/census+income+kdd.zip",
        train=Member(
            ("census.tar.gz", "census-income.data"),
            "3676a81db7d3528f3f8b9f3c699d0f0aa28db45e6e994fa0b8ed38327539ee86",
        ),
        test=Member(
            ("census.tar.gz", "census-income.test"),
            "98402b1ab879573d0a7f38a699a40258080e25e33d3401e7bf9c96d3fa0fab8c",
        ),
        fields="""
            age class_of_worker detailed_industry_recode detailed_occupation_recode education
            wage_per_hour enroll_in_edu_inst_last_wk marital_stat major_industry_code
            major_occupation_code race hispanic_origin sex member_of_a_labor_union
            reason_for_unemployment full_or_part_time_employment_stat capital_gains
            capital_losses dividends_from_stocks tax_filer_stat region_of_previous_residence
            state_of_previous_residence detailed_household_and_family_stat
            detailed_household_summary_in_household instance_weight migration_code_change_in_msa
            migration_code_change_in_reg migration_code_move_within_reg
            live_in_this_house_1_year_ago migration_prev_res_in_sunbelt
            num_persons_worked_for_employer family_members_under_18 country_of_birth_father
            country_of_birth_mother country_of_birth_self citizenship
            own_business_or_self_employed fill_inc_questionnaire_for_veterans_admin
            veterans_benefits weeks_worked_in_year year
        """,
    ),
    # Becker and Kohavi, doi:10.24432/C5XW20
    "adult": Published(
        archive="2/adult.zip",
        train=Member(
            ("adult.data",), "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d"
        ),
        test=Member(
            ("adult.test",), "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05"
        ),
        fields="""
            age workclass fnlwgt education education_num marital_status occupation relationship
            race sex capital_gain capital_loss hours_per_week native_country
        """,
    ),
    # Stolfo, Fan, Lee, Prodromidis and Chan, doi:10.24432/C51C7N
    "kdd99": Published(
        archive="130/kdd+cup+1999+data.zip",
        train=Member(
            ("kddcup.data_10_percent.gz",),
            "f8c8267ebcd9c0ed1fd7d6277fe5bfff8732e9b7db8e61b873542b2a534b6f9a",
        ),
        test=Member(
            ("corrected.gz",), "547dfb9c0f0dc1d9944219ec79e851191faebaeb8acbfa1cd171c418397052a4"
        ),
        fields="""
            duration protocol_type service flag src_bytes dst_bytes land wrong_fragment urgent
            hot num_failed_logins logged_in num_compromised root_shell su_attempted num_root
            num_file_creations num_shells num_access_files num_outbound_cmds is_host_login
            is_guest_login count srv_count serror_rate srv_serror_rate rerror_rate
            srv_rerror_rate same_srv_rate diff_srv_rate srv_diff_host_rate dst_host_count
            dst_host_srv_count dst_host_same_srv_rate dst_host_diff_srv_rate
            dst_host_same_src_port_rate dst_host_srv_diff_host_rate dst_host_serror_rate
            dst_host_srv_serror_rate dst_host_rerror_rate dst_host_srv_rerror_rate
        """,
    ),
}

# The contest's categories. On each second line are the attacks that occur only in the test file:
# those are model-labelled, and give the class counts of Curry and Heywood's Table 2.
KDD99_ATTACKS = {
    "normal": "normal",
    "dos": """back land neptune pod smurf teardrop
        apache2 mailbomb processtable udpstorm""",
    "probe": """ipsweep nmap portsweep satan
        mscan saint""",
    "r2l": """ftp_write guess_passwd imap multihop phf spy warezclient warezmaster
        named sendmail snmpgetattack snmpguess worm xlock xsnoop""",
    "u2r": """buffer_overflow loadmodule perl rootkit
        httptunnel ps sqlattack xterm""",
}
